"""Run the benchmarks, print their tables, and with --write put them in the manual."""

import argparse
import os
import platform
from collections.abc import Iterable, Iterator
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from benchmarks.harness import MissingDataError, Table

SUITES = (
    "audit",
    "accuracy",
    "regression",
    "likelihoods",
    "survival",
    "outcomes",
    "functional",
    "curves",
    "calibration",
    "spectra",
    "spectra_browser",
    "images",
    "splinets",
    "browser",
    "hosts",
    "classroom",
    "out_of_core",
    "knots",
)
MANUAL = Path(__file__).parents[1] / "docs" / "benchmarks.md"
MARKER = "<!-- The benchmark command writes everything below. -->"


def run(suites: Iterable[str]) -> Iterator[Table | None]:
    """Each suite's tables, and None for a suite that stopped for lack of data."""
    for suite in suites:
        print(f"Running {suite}", flush=True)
        try:
            for table in import_module(f"benchmarks.{suite}").tables():
                print(*map(" | ".join, table.rows), sep="\n", flush=True)
                yield table
        except MissingDataError as error:
            print(f"Skipped the rest of {suite}: {error}")
            yield None


def markdown(tables: list[Table]) -> str:
    """The machine, then the tables, joined by title."""
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "pandas"))
    lines = [
        f"Measured on {platform.system()} {platform.machine()} with {os.cpu_count()} cores and no "
        f"GPU; Python {platform.python_version()}, {libraries}."
    ]
    for title in dict.fromkeys(table.title for table in tables):
        parts = [table for table in tables if table.title == title]
        header = parts[0].columns
        rows = [header, ["---"] * len(header), *(row for part in parts for row in part.rows)]
        lines += ["", f"## {title}", "", *(f"| {' | '.join(row)} |" for row in rows)]
        for method in dict.fromkeys(part.method for part in parts if part.method):
            lines += ["", method]
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="suite", help=f"any of {', '.join(SUITES)}")
    parser.add_argument("--write", action="store_true", help="update docs/benchmarks.md")
    options = parser.parse_args()
    if not set(options.suites) <= set(SUITES):
        parser.error(f"the suites are {', '.join(SUITES)}")
    results = list(run(options.suites or SUITES))
    text = markdown([table for table in results if table is not None])
    print(text)
    if options.write:
        if options.suites or None in results:
            parser.exit(1, "Not written: the manual needs every suite, with its data.\n")
        introduction = MANUAL.read_text(encoding="utf-8").partition(MARKER)[0]
        MANUAL.write_text(f"{introduction}{MARKER}\n\n{text}", encoding="utf-8")


if __name__ == "__main__":
    main()
