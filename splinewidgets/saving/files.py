"""Writing and reading files."""

import errno
import hashlib
import json
import os
import shutil
import uuid
from pathlib import Path
from typing import Any

from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.images.sample import Images
from splinewidgets.engine.inputs.arguments import read_path
from splinewidgets.engine.settings import Settings
from splinewidgets.saving.codec import decode, encode, migrated
from splinewidgets.saving.records import RESULTS

FORMAT, VERSION = "splinewidgets", 3
_OPENING = f'{{\n"format": "{FORMAT}"'
_UNREADABLE = ArithmeticError, AttributeError, ImportError, LookupError, TypeError, ValueError

File = str | os.PathLike[str]


def save(value: Any, file: File) -> None:
    """Write a result, or an explorer's settings, as JSON.

    Parameters
    ----------
    value : a basis, spline, fit, path, projection, FPCA or other result; an explorer or Settings
        A fit is saved without its rows. A projection or an FPCA keeps each curve's coefficients,
        id and labels. Of an explorer only its settings are saved.
    file : str or path
        An existing file is replaced in one step, so a failure leaves it as it was.

    Examples
    --------
    >>> import tempfile, splinewidgets as sw
    >>> fit = sw.fit([0, 1, 2, 3], [1, 3, 5, 7], degree=1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(fit, f"{folder}/line.json")
    ...     print(load(f"{folder}/line.json").predict(1.5).round(6))
    4.0
    """
    text = dumps(value)
    write_text(read_path(file), text)


def dumps(value: Any) -> str:
    """The text of the file that `save` writes."""
    data = encode(_savable(value))
    try:
        decode(data)
    except _UNREADABLE as error:
        raise ValueError(
            f"Cannot save this, since it would not load again ({error}). Convert its ids, labels "
            "and levels to text, numbers or dates"
        ) from error
    header = f'{_OPENING},\n"version": {VERSION},\n"sha256": "{_checksum(data)}"'
    return f'{header},\n"value": {json.dumps(data, allow_nan=False)}\n}}\n'


def load(file: File) -> Any:
    """Read what `save` wrote, in this version or an earlier one. No code in the file is run.

    Parameters
    ----------
    file : str or path
        A cut, damaged, foreign or newer file raises ValueError.

    Returns
    -------
    object
        The value that was saved, with every number exact.

    Examples
    --------
    >>> import tempfile, splinewidgets as sw
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(sw.BSplineBasis([4, 7], domain=(2, 9)), f"{folder}/basis.json")
    ...     load(f"{folder}/basis.json").knots
    array([4., 7.])
    """
    path = read_path(file)
    return _value(_document(path), path)


def loads(text: str, name: str) -> Any:
    """The value in what `dumps` gave. Errors call it by `name`."""
    return _value(json.loads(text), name)


def _value(document: dict[str, Any], path: object) -> Any:
    version, data = document.get("version"), document.get("value")
    if isinstance(version, int) and version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, which is newer than the {VERSION} that this "
            "splinewidgets reads; upgrade splinewidgets"
        )
    if not isinstance(version, int) or document.get("sha256") != _checksum(data):
        raise ValueError(f"{path} is damaged or was edited: it does not match its checksum")
    try:
        for old in range(version, VERSION):
            data = migrated(data, old)
        return _savable(decode(data))
    except _UNREADABLE as error:
        raise ValueError(f"{path} holds a value that cannot be rebuilt: {error!r}") from error


def _savable(value: Any) -> Any:
    if isinstance(value, tuple(record.kind for record in RESULTS.values())):
        return value
    if isinstance(settings := getattr(value, "settings", None), Settings):
        return settings
    if isinstance(value, Curves):
        raise TypeError("Curves are data, not a result; write curves.to_wide() with pandas")
    if isinstance(value, Images):
        raise TypeError("Images are data, not a result; write images.values with numpy")
    raise TypeError(
        f"Cannot save a {type(value).__name__}. sw.save(value, file) takes an explorer or a "
        f"{', '.join(RESULTS)}"
    )


def _checksum(data: Any) -> str:
    """A digest of the content, which spacing and line ends do not change."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


def write_text(path: Path, text: str) -> None:
    """Write or replace a file in one step, so that a failure leaves it as it was."""
    path = path.resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "No such folder", str(path.parent))
    exists = path.exists()
    if exists and not path.is_file():
        raise ValueError(f"{path} is a folder or a device; give the name of a file")
    # Renaming would get round a file's write protection.
    if exists and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "The file is read-only", str(path))
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("x", encoding="utf-8", newline="\n") as stream:
            if exists:
                shutil.copymode(path, draft)
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _document(path: Path) -> dict[str, Any]:
    foreign = f"{path} is not a file that sw.save wrote; read tables of data with pandas"
    with path.open("rb") as stream:
        # A large foreign file is turned away unread.
        start = stream.read(1024)
        if _OPENING.encode().startswith(start):
            raise ValueError(f"{path} is empty or cut short; copy or save it again")
        if f'"{FORMAT}"'.encode() not in start or b'"format"' not in start:
            raise ValueError(foreign)
        content = start + stream.read()
    try:
        document = json.loads(content)
    except (RecursionError, ValueError) as error:
        raise ValueError(f"{path} is cut short or damaged; copy or save it again") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(foreign)
    return document
