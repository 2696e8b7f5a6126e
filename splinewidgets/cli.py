"""The `splinewidgets` command: open the notebooks in JupyterLab, or serve one as an app."""

import argparse
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from types import ModuleType

from splinewidgets.engine.inputs.arguments import read_path

TOUR = "01_tour.ipynb"
_APP_OPTIONS = ("host", "port", "visitors", "idle", "browser")


def shipped_notebooks() -> list[Path]:
    """The notebooks of the course: inside an installed package, or beside it in a checkout."""
    package = Path(__file__).parent
    installed = package / "notebooks"
    folder = installed if installed.is_dir() else package.parent / "notebooks"
    return sorted(folder.glob("*.ipynb"))


def copy_notebooks(folder: Path) -> list[Path]:
    """Copy the notebooks that `folder` lacks. Return those that it holds in another version."""
    folder.mkdir(parents=True, exist_ok=True)
    kept = []
    for source in shipped_notebooks():
        target, content = folder / source.name, source.read_bytes()
        try:
            with target.open("xb") as file:
                file.write(content)
        except FileExistsError:
            if target.read_bytes() != content:
                kept.append(target)
    return kept


def main(argv: Sequence[str] | None = None) -> None:
    """Run the command on `argv`, or on the process's arguments."""
    words = list(sys.argv[1:] if argv is None else argv)
    passed_on: list[str] = []
    if words[:1] == ["lab"] and not {"-h", "--help"} & set(words):
        words, passed_on = _part_lab_words(words)
    arguments = _parser().parse_args(words)
    if arguments.command == "lab":
        _open_lab(arguments.folder, passed_on)
    else:
        options = {name: getattr(arguments, name) for name in _APP_OPTIONS}
        notebook = _find_notebook(arguments.notebook)
        _host("splinewidgets.app.server").serve(notebook, **options)


def _part_lab_words(words: list[str]) -> tuple[list[str], list[str]]:
    """Ours, and JupyterLab's. Argparse would take the 9999 of "--port 9999" for the folder."""
    flags = _host("jupyterlab.labapp").LabApp.flags
    own: list[str] = []
    passed_on: list[str] = []
    for before, word in pairwise(["", *words]):
        is_value = before.startswith("-") and "=" not in before and before.lstrip("-") not in flags
        (passed_on if is_value or word.startswith("-") else own).append(word)
    return own, passed_on


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="splinewidgets", description="See and choose knots.")
    commands = parser.add_subparsers(dest="command", required=True)
    lab = commands.add_parser(
        "lab",
        help="copy the notebooks and open JupyterLab on the tour",
        epilog="Other options, such as --no-browser or --port 9000, go to JupyterLab.",
    )
    lab.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default="splinewidgets-notebooks",
        help="where the notebooks go; files already there are kept (default: %(default)s)",
    )
    app = commands.add_parser("app", help="serve a notebook without its code")
    app.add_argument("notebook", help="a notebook file, or the name of one of the course's")
    app.add_argument("--port", type=int, default=8866, help="default: %(default)s")
    app.add_argument(
        "--host",
        metavar="ADDRESS",
        help="let other devices in, at this address of this machine, or 0.0.0.0 for all of them "
        "(default: only this machine)",
    )
    app.add_argument(
        "--visitors",
        type=_positive(int),
        default=30,
        metavar="N",
        help="the most tabs at once; each has a kernel of about 250 MB (default: %(default)s)",
    )
    app.add_argument(
        "--idle",
        type=_positive(float),
        default=60,
        metavar="MINUTES",
        help="end the kernel of a tab that is unused for so long (default: %(default)s)",
    )
    app.add_argument(
        "--no-browser", dest="browser", action="store_false", help="only print the address"
    )
    return parser


def _positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def positive(text: str) -> float:  # Argparse puts this name in its message.
        if not (number := kind(text)) > 0:
            raise ValueError(text)
        return number

    return positive


def _open_lab(folder: Path, options: list[str]) -> None:
    lab = _host("jupyterlab.labapp")
    folder = read_path(folder).resolve()
    try:
        kept = copy_notebooks(folder)
    except OSError as error:
        sys.exit(f"Cannot copy the notebooks to {folder}: {error}. Name another folder.")
    for file in kept:
        print(f"Kept your {file.name}. For a fresh copy, rename it and run this again.")
    print(f"The notebooks are in {folder}", flush=True)
    lab.LabApp.launch_instance(
        [f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{TOUR}", *options]
    )


def _find_notebook(name: str) -> Path:
    file = read_path(name)
    if file.is_file() and file.suffix == ".ipynb":
        return file.resolve()
    # Only a bare name means the course's: a mistyped path must not serve another file.
    shipped = {notebook.stem: notebook for notebook in shipped_notebooks()}
    if name in shipped:
        return shipped[name].resolve()
    if file.suffix != ".ipynb":
        sys.exit(f"{name} is not a notebook. Give an .ipynb file, or one of: {', '.join(shipped)}")
    advice = f"For the course's own, run: splinewidgets app {file.stem}" * (file.stem in shipped)
    sys.exit(f"There is no file {file.resolve()}. {advice}".strip())


def _host(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        sys.exit(f'{error}. Install splinewidgets with its extra: pip install "<its path>[lab]"')
