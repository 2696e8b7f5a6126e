"""Set up, then run every check. Arguments go to pytest."""

import os
import shutil
import sys

from environment import ROOT, TOOLS, install, run


def install_from_debian(*packages: str) -> bool:
    """Install system packages, if this is a system with apt."""
    if not shutil.which("apt-get"):
        return False
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    run(*as_root, "apt-get", "update", "-qq")
    run(*as_root, "apt-get", "install", "-y", "-qq", *packages)
    return True


def find_chromium() -> None:
    names = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
    if not any(map(shutil.which, names)) and not install_from_debian("chromium"):
        run(TOOLS / "playwright", "install", "chromium")


def find_npm() -> str:
    if not shutil.which("npm"):
        install_from_debian("npm")
    return shutil.which("npm") or sys.exit("The JavaScript checks need Node.js 20 or later.")


install("dev")
find_chromium()
npm = find_npm()
run(TOOLS / "ruff", "check")
run(TOOLS / "ruff", "format", "--check")
run(TOOLS / "mypy")
run(TOOLS / "lint-imports")
run(npm, "ci", "--no-audit", "--no-fund", cwd=ROOT / "js")
run(npm, "run", "check", cwd=ROOT / "js")
run(TOOLS / "pytest", *sys.argv[1:])
