"""Jupyter widgets for seeing and choosing spline knots.

Names load on first use, so a script that only fits never imports the widget stack.
"""

import ast
from importlib import import_module, resources, util
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

__version__ = "0.3.0"

#: The module of each public name, or None for a subpackage.
_HOMES = {
    alias.name: line.module
    for line in ast.parse(resources.files(__name__).joinpath("__init__.pyi").read_bytes()).body
    if isinstance(line, ast.ImportFrom)
    for alias in line.names
}

# `import *` must work without the optional scikit-learn.
__all__ = [name for name, home in _HOMES.items() if home != "sklearn" or util.find_spec(home)]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = import_module(f"{__name__}.{_HOMES[name] or name}")
    globals()[name] = getattr(module, name) if _HOMES[name] else module
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(_HOMES)


def load_ipython_extension(shell: "InteractiveShell") -> None:
    """Open bases, fits, paths, curves and FPCA in their explorers when a cell returns them."""
    import_module(f"{__name__}.extension").load(shell)


def unload_ipython_extension(shell: "InteractiveShell") -> None:
    """Go back to HTML summaries."""
    import_module(f"{__name__}.extension").unload(shell)
