"""The files of a class, from a folder, a zip or one file. An archive is never unpacked."""

import os
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO
from zipfile import BadZipFile, ZipFile

from sspkit.course.marking.cells import NotMarkable

MOST_FILES = 5000
MOST_MEGABYTES = 200
MOST_UNPACKED_MEGABYTES = 5000

# What file managers, zip tools and Jupyter leave behind.
_LITTER = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}

Opener = Callable[[], IO[bytes]]


@contextmanager
def handed_in(place: Path, is_output: Callable[[Path], bool]) -> Iterator[dict[str, Opener]]:
    """Every file by its name, except litter and the marker's own outputs."""
    with ExitStack() as stack:
        if place.is_dir() or (place.is_file() and place.suffix.lower() != ".zip"):
            found = _on_disk(place.resolve(), "" if place.is_dir() else place.name, is_output)
        else:
            try:
                found = _in_archive(stack.enter_context(ZipFile(place)))
            except (OSError, BadZipFile) as error:
                raise ValueError(f"{place} is not a folder, a notebook or a whole zip") from error
        files: dict[str, Opener] = {}
        for name, opener in found:
            name = unicodedata.normalize("NFC", name.encode(errors="replace").decode())
            while name in files:  # An archive may hold one name twice.
                name = "{} (again){}".format(*os.path.splitext(name))  # noqa: PTH122
            if not _is_litter(name):
                files[name] = opener
            if len(files) > MOST_FILES:
                raise ValueError(f"{place} holds over {MOST_FILES:,} files; mark a part at a time")
        if not files:
            raise ValueError(f"{place} holds no files to mark")
        yield dict(sorted(files.items()))


def read(opener: Opener) -> bytes:
    try:
        with opener() as file:
            content = file.read(MOST_MEGABYTES * 10**6 + 1)
    except Exception as error:  # Each method of compression has errors of its own.
        raise NotMarkable("unreadable", f"cannot be opened: {error}") from error
    if len(content) > MOST_MEGABYTES * 10**6:
        raise NotMarkable("unreadable", f"over {MOST_MEGABYTES} MB; clear its outputs")
    return content


def _is_litter(name: str) -> bool:
    *above, last = parts = name.split("/")
    hidden = last.startswith("._") or (last.startswith(".") and not last.endswith(".ipynb"))
    return hidden or any(part.startswith(".") for part in above) or bool(_LITTER & {*parts})


def _on_disk(
    path: Path, name: str, is_output: Callable[[Path], bool], above: tuple[Path, ...] = ()
) -> Iterator[tuple[str, Opener]]:
    """Follow links, but not one that leads back to a folder on the way here."""
    if path.is_file() or not path.exists():  # A broken link gets a row too.
        yield name.lstrip("/"), lambda: path.open("rb")
    elif path.is_dir() and not any(other.is_relative_to(path.resolve()) for other in above):
        for entry in (entry for entry in path.iterdir() if not is_output(entry)):
            yield from _on_disk(entry, f"{name}/{entry.name}", is_output, (*above, path.resolve()))


def _in_archive(archive: ZipFile) -> Iterator[tuple[str, Opener]]:
    if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_MEGABYTES * 10**6:
        raise ValueError(f"{archive.filename} unpacks to over {MOST_UNPACKED_MEGABYTES:,} MB")
    for member in archive.infolist():
        name = member.filename
        with suppress(UnicodeError):  # Many programs write UTF-8 names without saying so.
            name = name.encode("cp437").decode()
        path = PureWindowsPath(name)  # It knows both kinds of slash, and drives.
        if path.anchor or ".." in path.parts:
            raise ValueError(f"{archive.filename} holds {name!r}, which lies outside its folder")
        if not name.endswith(("/", "\\")):
            yield path.as_posix(), partial(archive.open, member)
