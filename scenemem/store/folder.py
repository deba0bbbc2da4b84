"""A memory's folder: what it holds, and whether it is whole."""

import json
import os
import zlib
from pathlib import Path

from scenemem.model.errors import InputError, StoreError

DATABASE = "scenemem-db"
UNFINISHED = "scenemem-new"  # the database while it is being created
LOCK = "scenemem.lock"  # held by the folder's server
SEAL = "scenemem.json"  # marks the folder as a memory, and holds the files' checksums while it is closed
MIN_FREE_BYTES = 64 << 20  # the engine writes its pages after the commit, and must not fail then

_PAGE_FILES = "*.v[0-9]*.*"  # the engine takes any such file for one of its own
_OWN_NAMES = {DATABASE, UNFINISHED, LOCK, SEAL, SEAL + ".tmp"}
_FILE_MANAGERS_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found"}


def prepare(location: str | os.PathLike[str], *, create: bool) -> Path:
    """The folder's real path, once it is known to be a memory or free to become one."""
    folder = Path(location).expanduser().resolve()
    try:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file, but a memory is a folder")
        names = {entry.name for entry in folder.iterdir()} if folder.exists() else set()
        if not names & {SEAL, DATABASE}:
            if not create:
                raise InputError(f"there is no memory at {folder}")
            if names - _OWN_NAMES - _FILE_MANAGERS_LITTER:
                raise InputError(
                    f"{folder} holds other files and is not a memory: name a new or empty folder"
                )
            folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(f"cannot open {folder}: {error.strerror}") from error
    if not os.access(folder, os.W_OK):
        raise StoreError(f"{folder} is not writable, which its database needs even to read: open a copy")
    return folder


def verify(folder: Path) -> bool:
    """Refuse a damaged memory before the engine sees it, since the engine would drop what it cannot read.

    Returns whether it was closed in good order.
    """
    reading = SEAL
    try:
        sealed = json.loads((folder / SEAL).read_bytes())["files"] if (folder / SEAL).exists() else {}
        for name, checksum in sealed.items():
            reading = f"{DATABASE}/{name}"
            (folder / reading).stat()
            if checksum is not None and _checksum(folder / reading) != checksum:
                raise ValueError
        reading = f"{DATABASE}/schema.json"
        json.loads((folder / reading).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError, AttributeError) as error:
        fault = "has been changed or cut short" if (folder / reading).exists() else "is missing"
        raise _damaged(folder, f"{reading} {fault}") from error
    if any(sealed.values()):
        for path in (folder / DATABASE).glob(_PAGE_FILES):
            if path.name not in sealed and path.stat().st_size:
                raise _damaged(folder, f"{DATABASE}/{path.name} is not its own; move it away")
    return any(sealed.values())


def _damaged(folder: Path, fault: str) -> StoreError:
    return StoreError(f"the memory at {folder} is damaged and was left as it is: {fault}")


def seal(folder: Path) -> None:
    """Record the closed database's checksums."""
    files = sorted(path for path in (folder / DATABASE).iterdir() if path.is_file())
    kept = (path for path in files if path.match(_PAGE_FILES) or path.stat().st_size)
    write_json(folder / SEAL, {"files": {path.name: _checksum(path) for path in kept}})


def unseal(folder: Path) -> None:
    """The files are about to change. After a crash, the engine's log restores those that are there."""
    lasting = sorted(path.name for path in (folder / DATABASE).glob("*.bucket"))  # indexes get new names
    write_json(folder / SEAL, {"files": dict.fromkeys(lasting)})


def write_json(path: Path, value: object) -> None:
    """Replace `path` in one step."""
    partial = path.with_name(path.name + ".tmp")
    with partial.open("w", encoding="utf-8") as file:
        json.dump(value, file)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
