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
    """Install the checkout with an extra."""
    prepare(VENV, f"installed-{extra}", "--editable", f".[{extra}]")


def prepare(folder: Path, name: str, *requirements: str) -> None:
    """Install into an environment, unless this was done before with the same project files."""
    if sys.version_info < (3, 11):  # noqa: UP036 (any Python may start this script)
        sys.exit("splinewidgets needs Python 3.11 or later.")
    stamp, tools = folder / name, folder / TOOLS.name
    # Even an editable install takes a copy of the extension, whose manifest holds its digest.
    files = ROOT / "pyproject.toml", ROOT / "js" / "labextension" / "package.json"
    request = b"".join(map(Path.read_bytes, files)) + " ".join(requirements).encode()
    wanted = hashlib.sha256(request).hexdigest()
    if stamp.is_file() and stamp.read_text() == wanted:
        return
    if not any(tools.glob("pip*")):
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
    print(f"Installing into {folder}; the first time takes a few minutes.", flush=True)
    run(tools / "python", "-m", "pip", "install", "--quiet", *requirements)
    stamp.write_text(wanted)
