"""From a path, compressed or not, to its bytes, within the limit on their size."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from svmlab.core.errors import UserError
from svmlab.data import limits
from svmlab.data.paths import require_file

OPENERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
ZIP = b"PK\x03\x04"
WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
BLOCK_BYTES = 4 * 2**20
BYTES_BEFORE_FORECAST = 16 * 2**20
UNREADABLE = (OSError, EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile)


@dataclass(eq=False)
class Source:
    """An open file. One that is read `whole` has a limit on its size."""

    path: Path
    packed: io.BufferedReader
    stream: Any
    whole: bool

    def starts_with(self, *signatures: bytes) -> bool:
        return bool(self.stream.peek(8).startswith(signatures))

    def random_access(self) -> Any:
        if self.stream is self.packed and self.packed.seekable():
            return self.packed
        self.whole = True
        return io.BytesIO(b"".join(self.blocks()))

    def check_size(self, n_bytes: float) -> None:
        if n_bytes > limits.MOST_BYTES:
            raise UserError(
                f"{self.path} holds more than {limits.MOST_BYTES / 2**30:g} GiB once unpacked, "
                "which is the limit. Use a sample of its rows."
            )

    def blocks(self) -> Iterator[bytes]:
        """Each is unpacked while the one before is parsed."""
        blocks = self._read()
        if self.stream is self.packed:
            yield from blocks
            return
        with ThreadPoolExecutor(1) as pool:
            coming = pool.submit(next, blocks, b"")
            while block := coming.result():
                coming = pool.submit(next, blocks, b"")
                yield block

    def _read(self) -> Iterator[bytes]:
        size, packed_size = 0, self.path.stat().st_size
        if self.whole:
            self.check_size(packed_size)
        while block := self.stream.read(BLOCK_BYTES):
            # No block may end inside a character. In UTF-16 and 32, a newline has several bytes.
            block += self.stream.readline(BLOCK_BYTES)
            if b"\0" in block:
                block += self.stream.read(-len(block) % 4)
            size += len(block)
            if self.whole:
                self.check_size(size)
            if self.whole and size > BYTES_BEFORE_FORECAST and self.packed.seekable():
                # Half of what the compression so far foretells, so as not to wait for the limit.
                self.check_size(size * packed_size / self.packed.tell() / 2)
            yield block


@contextmanager
def opened(path: Path, whole: bool) -> Iterator[Source]:
    require_file(path)
    try:
        with path.open("rb") as packed:
            yield Source(path, packed, _unpacked(path, packed), whole)
    except UNREADABLE as error:
        raise UserError(f"Cannot read {path}: {error}") from error


def _unpacked(path: Path, packed: io.BufferedReader) -> Any:
    head = packed.peek(8)
    for signature, opener in OPENERS.items():
        if re.match(signature, head):
            return opener(packed)
    if not head.startswith(ZIP):
        return packed
    try:
        archive = zipfile.ZipFile(packed)
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if WORKBOOK_PARTS.intersection(names):
            packed.seek(0)
            return packed
        if len(names) == 1:
            return archive.open(names[0])
    except (RuntimeError, ValueError) as error:
        raise zipfile.BadZipFile(error) from error
    raise UserError(f"{path} is an archive of {len(names)} files. Unpack it, and name one.")
