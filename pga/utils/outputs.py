"""Writes a set of files into a directory whole, and replaces only what this package wrote."""

import hashlib
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pga.utils.errors import PgaError
from pga.utils.files import read_json, report_write_errors, write_json
from pga.utils.locks import LOCK_NAME, LockHeldError, hold_lock
from pga.utils.signals import HeldSignals

MANIFEST, STAGING = ".pga-files.json", ".pga-staging"
type Manifest = dict[str, dict[str, list[str]]]  # kind of result -> file name -> digests


@contextmanager
def open_output(
    directory: Path,
    kind: str,
    names: Sequence[str] = (),
    find_unlisted: Callable[[Path], Sequence[Path]] = lambda _: (),
) -> Iterator[Path]:
    """Lock `directory`, and yield an empty directory whose files move into it at the end.

    They replace the whole earlier result of the same `kind`. If the block raises, nothing changes.

    Args:
        directory: It may hold other files, which are left alone.
        kind: Names the result in the directory's manifest and in messages.
        names: Files that will be written, so that a conflict is refused before any work. The first
            is removed first and arrives last, so it exists only beside a whole result.
        find_unlisted: Given `directory`, recognises a result from before there were manifests.
    """
    staging = directory / STAGING
    with _remove_if_unused(directory), hold_lock(directory / LOCK_NAME):
        manifest = _read_manifest(directory)
        if kind not in manifest:
            listed = {name for files in manifest.values() for name in files}
            found = (path for path in find_unlisted(directory) if path.is_file())
            manifest[kind] = {
                path.name: [_digest_file(path)] for path in found if path.name not in listed
            }
        _check_replaceable(directory, names, manifest, kind)
        shutil.rmtree(staging, ignore_errors=True)
        with report_write_errors(directory):
            staging.mkdir()
        try:
            yield staging
            new_files = {path.name: [_digest_file(path)] for path in staging.iterdir()}
            changed = [name for name in new_files if not _is_listed(directory, name, new_files)]
            _check_replaceable(directory, changed, manifest, kind)
            with HeldSignals(), report_write_errors(directory):
                _commit(directory, manifest, kind, new_files, names[0] if names else "")
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def remove_outputs(directory: Path) -> None:
    """Delete every file that the manifest of `directory` lists and that is still as written."""
    if not (manifest := _read_manifest(directory)):
        return
    for files in manifest.values():
        for name in files:
            if _is_listed(directory, name, files):
                (directory / name).unlink()
    for name in (MANIFEST, LOCK_NAME):
        (directory / name).unlink(missing_ok=True)
    with suppress(OSError):  # it holds other files
        directory.rmdir()


def starts_with(path: Path, text: str) -> bool:
    """Whether `path` is a file that begins with `text`. For `find_unlisted`."""
    prefix = text.encode(errors="backslashreplace")
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(prefix)) == prefix
    return False


def is_staged(path: Path) -> bool:
    """Whether `path` belongs to a result that is still being written, or was abandoned."""
    return STAGING in path.parts


@contextmanager
def _remove_if_unused(directory: Path) -> Iterator[None]:
    """If the block fails before anything is written, remove the directories made for it."""
    created = [path for path in (directory, *directory.parents) if not path.exists()]
    try:
        yield
    except LockHeldError:
        raise
    except BaseException:
        with suppress(OSError):
            if created and {path.name for path in directory.iterdir()} <= {LOCK_NAME}:
                (directory / LOCK_NAME).unlink(missing_ok=True)
                for path in created:
                    path.rmdir()
        raise


def _commit(
    directory: Path, manifest: Manifest, kind: str, new_files: dict[str, list[str]], marker: str
) -> None:
    old_files = manifest.get(kind, {})
    # Both versions are listed meanwhile, so that the files of a killed process can be replaced.
    both = {
        name: old_files.get(name, []) + new_files.get(name, []) for name in old_files | new_files
    }
    write_json(directory / MANIFEST, manifest | {kind: both})
    for name in sorted(old_files, key=lambda name: name != marker):
        if _is_listed(directory, name, old_files):
            (directory / name).unlink()
    for name in sorted(new_files, key=lambda name: name == marker):
        (directory / STAGING / name).replace(directory / name)
    write_json(directory / MANIFEST, manifest | {kind: new_files})


def _check_replaceable(
    directory: Path, names: Sequence[str], manifest: Manifest, kind: str
) -> None:
    for name in names:
        if (directory / name).exists() and not _is_listed(directory, name, manifest.get(kind, {})):
            owners = (other for other in manifest if _is_listed(directory, name, manifest[other]))
            cause = next((f"is part of {other}" for other in owners), "is not as pga wrote it")
            raise PgaError(
                f"{directory / name} {cause}, and {kind} would replace it; "
                "move it away, or choose another output directory"
            )


def _is_listed(directory: Path, name: str, files: dict[str, list[str]]) -> bool:
    """Whether `name` is a file directly in `directory`, with one of its listed digests."""
    path = directory / name
    return (
        name in files and path.name == name and path.is_file() and _digest_file(path) in files[name]
    )


def _read_manifest(directory: Path) -> Manifest:
    with suppress(PgaError):  # without a sound manifest, no file counts as ours
        if isinstance(manifest := read_json(directory / MANIFEST), dict):
            return manifest
    return {}


def _digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
