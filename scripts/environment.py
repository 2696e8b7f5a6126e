"""The checkout's virtual environment, made on first use."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
TOOLS = VENV / ("Scripts" if os.name == "nt" else "bin")


def run(*command: str | Path, cwd: Path = ROOT) -> None:
    """Run a command with the environment's tools on PATH, and stop if it fails."""
    print("$", *command, flush=True)
    variables = os.environ | {"PATH": f"{TOOLS}{os.pathsep}{os.environ['PATH']}"}
    if code := subprocess.run(command, cwd=cwd, env=variables, check=False).returncode:
        sys.exit(code)


def install(extra: str) -> None:
    """Install the checkout with an extra, unless pyproject.toml is as it was the last time."""
    if sys.version_info < (3, 11):  # noqa: UP036 (any Python may start this script)
        sys.exit("splinewidgets needs Python 3.11 or later.")
    stamp = VENV / f"installed-{extra}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.is_file() and stamp.read_text() == wanted:
        return
    if not any(TOOLS.glob("pip*")):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    print("Installing into .venv; the first time takes a few minutes.", flush=True)
    run(TOOLS / "python", "-m", "pip", "install", "--quiet", "--editable", f".[{extra}]")
    stamp.write_text(wanted)
