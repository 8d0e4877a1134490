"""Writing files without ever leaving half of one."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex

from ..errors import OutputError, reason

STANDARD_OUTPUT = Path("-")


@contextmanager
def writing(path: object) -> Iterator[None]:
    """Turn the system's errors into one line that names `path`. A closed pipe stays what it is."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        if path == STANDARD_OUTPUT:
            if error.errno == errno.EINVAL:  # a closed pipe, on Windows
                raise BrokenPipeError(errno.EPIPE, "Broken pipe") from error
            path = "standard output"
        raise OutputError(f"{path}: cannot write: {reason(error)}") from error


def write_atomically(path: Path, content: bytes | memoryview) -> None:
    """Replace `path` with `content`, or leave it as it was."""
    target = Path(os.path.realpath(path))  # write through a link rather than replace it
    draft = target.with_name(f".jsal-{token_hex(6)}.part")
    with writing(path):
        try:
            with draft.open("wb") as file:
                keep_permissions(target, draft)
                file.write(content)
            draft.replace(target)
        except BaseException:
            draft.unlink(missing_ok=True)
            raise


def keep_permissions(old: Path, new: Path) -> None:
    """Give `new` the permissions of the file that it will replace, if there is one."""
    with suppress(OSError):  # some file systems have none
        shutil.copymode(old, new)


def check_writable(folder: Path) -> None:
    """Raise the system's error unless a file can be made in `folder`.

    Not with `tempfile`, which on Windows takes a refusal for a clash of names and hangs.
    """
    probe = folder / f".jsal-{token_hex(6)}.part"
    probe.touch(exist_ok=False)
    probe.unlink()


def is_same_file(first: Path, second: Path) -> bool:
    """Whether two paths name one file, even one that does not exist yet."""
    if first.exists() and second.exists():
        return first.samefile(second)
    return os.path.realpath(first).casefold() == os.path.realpath(second).casefold()
