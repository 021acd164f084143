"""From a path, compressed or not, to its bytes and its text."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from svmlab.core.errors import UserError, unknown
from svmlab.data import limits

OPENERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
ZIP = b"PK\x03\x04"
WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
UNICODE = ["utf_8", "utf_16", "utf_32"]
USUAL_CODE_PAGE = "cp1252"
BLOCK_BYTES = 4 * 2**20
BYTES_BEFORE_FORECAST = 16 * 2**20
UNREADABLE = (OSError, EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile)


def user_path(text: str) -> Path:
    """Path.expanduser would raise on a name such as ~draft.csv."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def require_file(path: Path) -> None:
    try:
        _require_file(path)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error


def _require_file(path: Path) -> None:
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name a file in it.")
    if path.exists():
        return
    if not path.parent.is_dir():
        raise UserError(f"There is no file {path}: the folder {path.parent} does not exist.")
    neighbours = sorted(entry.name for entry in path.parent.iterdir() if entry.is_file())
    raise UserError(f"There is no file {path}. {unknown('file', path.name, neighbours)}")


@dataclass(eq=False)
class Source:
    """An open file. One that is read `whole` has a limit on its size."""

    path: Path
    packed: io.BufferedReader
    stream: Any
    whole: bool
    encoding: str | None
    code_page: str

    def starts_with(self, *signatures: bytes) -> bool:
        return bool(self.stream.peek(8).startswith(signatures))

    def random_access(self) -> Any:
        if self.stream is self.packed and self.packed.seekable():
            return self.packed
        self.whole = True
        return io.BytesIO(b"".join(self._blocks()))

    def check_size(self, n_bytes: float) -> None:
        if n_bytes > limits.MOST_BYTES:
            raise UserError(
                f"{self.path} holds more than {limits.MOST_BYTES / 2**30:g} GiB once unpacked, "
                "which is the limit. Use a sample of its rows."
            )

    def text(self) -> Iterator[bytes]:
        """The text as UTF-8, in blocks of whole lines that each end with a plain newline."""
        lines = rest = b""
        for block in self._decoded():
            if b"\0" in block:
                raise self._not_text()
            if lines:
                yield _plain_newlines(lines)
            block = rest + block
            # A block may end between the two halves of a CRLF.
            end = block.rfind(b"\n") + 1
            end = max(end, block.rfind(b"\r", end, -1) + 1)
            lines, rest = block[:end], block[end:]
            if len(rest) > limits.LONGEST_LINE:
                raise UserError(
                    f"{self.path} has a line of more than {limits.LONGEST_LINE // 2**20} MiB, "
                    "which is the limit. Give each row a line of its own."
                )
        if rest := rest.removesuffix(b"\x1a"):
            lines += rest + b"\n"
        if lines:
            yield _plain_newlines(lines)

    def _decoded(self) -> Iterator[bytes]:
        decoder, at_start = None, True
        try:
            for block in self._blocks():
                if self.encoding is None and not block.isascii():
                    self.encoding = self._detect(block)
                if self.encoding is not None:
                    decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                    block = decoder.decode(block).encode()
                yield block.removeprefix(codecs.BOM_UTF8) if at_start else block
                at_start = False
            if decoder is not None:
                decoder.decode(b"", final=True)
        except UnicodeError as error:
            raise self._not_text() from error

    def _detect(self, block: bytes) -> str:
        from charset_normalizer import from_bytes

        # Data is not prose, so its look must not outweigh that it decodes: judge one character.
        best = from_bytes(
            block,
            steps=1,
            chunk_size=1,
            cp_isolation=[*UNICODE, self.code_page],
            preemptive_behaviour=False,
        ).best()
        if best is None:
            raise self._not_text()
        return best.encoding

    def _blocks(self) -> Iterator[bytes]:
        """Unpack each block while the one before is parsed."""
        blocks = self._read_blocks()
        if self.stream is self.packed:
            yield from blocks
            return
        with ThreadPoolExecutor(1) as pool:
            coming = pool.submit(next, blocks, b"")
            while block := coming.result():
                coming = pool.submit(next, blocks, b"")
                yield block

    def _read_blocks(self) -> Iterator[bytes]:
        """Each block ends with a line, so that none starts inside a character."""
        size, packed_size = 0, self.path.stat().st_size
        if self.whole:
            self.check_size(packed_size)
        while block := self.stream.read(BLOCK_BYTES):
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

    def _not_text(self) -> UserError:
        return UserError(
            f"{self.path} is not text in {self.encoding or 'UTF-8, UTF-16 or Windows-1252'}, nor "
            "a workbook or a Parquet file. Name its encoding, as in dataset.encoding=shift_jis, "
            "cp1250 or utf-16-le."
        )


@contextmanager
def opened(
    path: Path, encoding: str | None, whole: bool, code_page: str | None
) -> Iterator[Source]:
    """With no `encoding`, text is in Unicode or else in `code_page`."""
    require_file(path)
    try:
        b"a".decode(encoding or "ascii", errors="ignore")
    except (LookupError, ValueError):
        raise unknown("dataset.encoding", encoding, ["utf-8", "utf-16", "cp1250"]) from None
    try:
        with path.open("rb") as packed:
            yield Source(
                path, packed, _unpacked(path, packed), whole, encoding, code_page or USUAL_CODE_PAGE
            )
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


def _plain_newlines(block: bytes) -> bytes:
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block
