"""Bytes to text: gzip, encodings, and files that are not text at all."""

import codecs
import contextlib
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

import chardet

from .report import Report, quote, quote_all

MAX_RECORD_CHARACTERS = 50_000_000
MAX_EXPANSION = 500
# Small files compress at any ratio, and cannot do harm.
EXPANSION_ALLOWANCE = 100_000_000

_CHUNK = 1 << 20
_NOT_TEXT = {
    b"%PDF-": "a PDF file. Export its text first",
    b"PK\x03\x04": "a Word file or another zip archive. Save it as plain text, or unpack it",
    b"\xd0\xcf\x11\xe0": "an old Word or Excel file. Save it as plain text, CSV or xlsx",
    b"{\\rtf": "an RTF file. Save it as plain text",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
}
_UNICODE_WITH_A_MARK = ("utf-8-sig", "utf-16", "utf-32")
_ENCODINGS = (
    *(*_UNICODE_WITH_A_MARK, "utf-8", "utf-16-le", "utf-16-be"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("gb18030", "big5", "cp932", "euc_jp", "cp949"),
)
_LINE_END = re.compile(r"\r\n|\r|\n")


def plain_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, keep U+2028 and its kin inside their line."""
    return _LINE_END.split(text)


def read_text(path: Path, encoding: str | None, report: Report) -> str:
    """Return a whole file, with its line ends as they are."""
    return "".join(stream_lines(path, encoding, report))


def stream_lines(path: Path, encoding: str | None, report: Report) -> Iterator[str]:
    """Yield a file's lines with their ends, in flat memory. The path `-` is standard input."""
    number = 0
    try:
        with _open(path) as (binary, budget):
            head = binary.peek(_CHUNK)
            for magic, kind in _NOT_TEXT.items():
                if head.startswith(magic):
                    raise report.refuse(f"this is {kind}.")
            encoding = encoding or _detect_encoding(path, head, report)
            lines = io.TextIOWrapper(binary, encoding, "surrogateescape", newline="")
            for number, line in enumerate(iter(lambda: lines.readline(MAX_RECORD_CHARACTERS + 1), ""), start=1):
                if (budget := budget - len(line)) < 0:
                    raise report.refuse(
                        f"it expands more than {MAX_EXPANSION}-fold. If that is right, unpack it first."
                    )
                _check_line(line, number, encoding, report)
                # Files that were joined end to end have a byte order mark at each seam.
                yield line.removeprefix("\ufeff")
    except UnicodeError as error:
        raise report.refuse(
            f"the text is not {encoding}. Name its encoding with --encoding.", f"after line {number}"
        ) from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise report.refuse(f"the gzip data is damaged or cut off ({error}).") from error
    except OSError as error:
        raise report.refuse(f"{error.strerror or error}.") from error


def _check_line(line: str, number: int, encoding: str, report: Report) -> None:
    if len(line) > MAX_RECORD_CHARACTERS:
        cause = f"longer than the limit of {MAX_RECORD_CHARACTERS:,} characters. Write one record per line."
        raise report.refuse(cause, f"line {number}")
    if not line.isascii() and (bad := re.search(r"\S{0,20}[\udc80-\udcff]\S{0,20}", line)):
        word = quote(re.sub("[\udc80-\udcff]", "\ufffd", bad.group()))
        cause = f"{word} is not valid {encoding}. Fix it, or name the file's encoding with --encoding."
        raise report.refuse(cause, f"line {number}")


@contextlib.contextmanager
def _open(path: Path) -> Iterator[tuple["io.BufferedReader[io.RawIOBase | gzip.GzipFile]", float]]:
    """Give a file's bytes, unpacked, and how many there may be."""
    is_pipe = str(path) == "-"
    file: io.RawIOBase | gzip.GzipFile = io.FileIO(sys.stdin.fileno() if is_pipe else path, closefd=not is_pipe)
    with io.BufferedReader(file, _CHUNK) as raw:
        if not raw.peek(2).startswith(b"\x1f\x8b"):
            yield raw, float("inf")
        else:
            budget = max(EXPANSION_ALLOWANCE, MAX_EXPANSION * path.stat().st_size) if path.is_file() else float("inf")
            yield io.BufferedReader(gzip.GzipFile(fileobj=raw), _CHUNK), budget


def _detect_encoding(path: Path, head: bytes, report: Report) -> str:
    sample = head if b"\0" in head else _first_non_ascii(path, head)
    if _is_mostly_utf8(sample):
        return "utf-8"
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise report.refuse("this is binary data, not text.")
    if encoding.lower() not in (*_UNICODE_WITH_A_MARK, "utf-8"):
        _announce(encoding, sample, report)
    return encoding


def _is_mostly_utf8(sample: bytes) -> bool:
    """chardet takes UTF-8 with one broken byte for a legacy encoding. It is better reported at its line."""
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(sample)
    broken = text.count("\ufffd") - sample.count("\ufffd".encode())
    sound = len(re.findall("[^\x00-\x7f]", text)) - broken
    return broken <= sound and 16 * sample.count(0) <= len(sample)


def _first_non_ascii(path: Path, head: bytes) -> bytes:
    if not head.isascii() or str(path) == "-" or not path.is_file():
        return head
    with _open(path) as (binary, budget):
        while (chunk := binary.read(_CHUNK)) and (budget := budget - len(chunk)) > 0:
            if not chunk.isascii():
                return chunk
    return head


def _announce(encoding: str, sample: bytes, report: Report) -> None:
    words = list(dict.fromkeys(sample.decode(encoding, "replace").split()))
    affected = [word for word in words if not word.isascii()] or words
    report.warn(
        f"the file is not UTF-8, and the encoding {encoding} is a guess. If these words look wrong, "
        f"name the encoding with --encoding: {quote_all(affected[:5])}"
    )
