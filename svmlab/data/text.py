"""From a file's bytes to its lines, in the UTF-8 that every parser here takes."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from svmlab.core.errors import UserError
from svmlab.data import limits
from svmlab.data.source import Source

UNICODE = ["utf_8", "utf_16", "utf_32"]
USUAL_CODE_PAGE = "cp1252"


@dataclass(eq=False)
class Text:
    """With no `encoding`, it is in Unicode or in `code_page`, and reading finds out which."""

    source: Source
    encoding: str | None
    code_page: str

    def blocks(self) -> Iterator[bytes]:
        """Blocks of whole lines, each of which ends with a plain newline."""
        lines = rest = b""
        for place, block in enumerate(self._utf8()):
            if b"\0" in block:
                raise self._not_text()
            if lines:
                yield _plain_newlines(lines)
            block = rest + block if place else block.removeprefix(codecs.BOM_UTF8)
            # A block may end between the two halves of a CRLF.
            end = block.rfind(b"\n") + 1
            end = max(end, block.rfind(b"\r", end, -1) + 1)
            lines, rest = block[:end], block[end:]
            if len(rest) > limits.LONGEST_LINE:
                raise UserError(
                    f"{self.source.path} has a line of more than {limits.LONGEST_LINE // 2**20} "
                    "MiB, which is the limit. Give each row a line of its own."
                )
        if rest := rest.removesuffix(b"\x1a"):
            lines += rest + b"\n"
        if lines:
            yield _plain_newlines(lines)

    def _utf8(self) -> Iterator[bytes]:
        """ASCII says nothing of the encoding, and needs no decoding."""
        blocks = self.source.blocks()
        for block in blocks:
            if self.encoding is None and block.isascii():
                yield block
                continue
            self.encoding = self.encoding or self._encoding_of(block)
            try:
                yield from map(str.encode, codecs.iterdecode(chain([block], blocks), self.encoding))
            except UnicodeError as error:
                raise self._not_text() from error

    def _encoding_of(self, block: bytes) -> str:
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

    def _not_text(self) -> UserError:
        return UserError(
            f"{self.source.path} is not text in {self.encoding or 'UTF-8, UTF-16 or Windows-1252'}"
            ", nor a workbook or a Parquet file. Name its encoding, as in "
            "dataset.encoding=shift_jis, cp1250 or utf-16-le."
        )


def _plain_newlines(block: bytes) -> bytes:
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block
