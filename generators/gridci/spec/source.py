"""Turns a file's bytes into text, however an editor saved it."""

import codecs
import re

from gridci.common.diagnostics import Location, Source, error

_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_CONFLICT = re.compile(r"^((<{7}|>{7})( .*)?|={7})$", re.MULTILINE)


def decode(path: str, content: bytes) -> Source:
    encoding = _encoding(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as failure:
        before = _unix(content[: failure.start].decode(encoding, "replace"))
        source = _source(path, _unix(content.decode(encoding, "replace")))
        at = _span(source, before, len(before), 1)
        raise error("this file is not UTF-8 text", at, "save it as UTF-8") from None
    text = _unix(text)
    source = _source(path, text)
    if found := _CONFLICT.search(text):
        at = _span(source, text, found.start(), len(found[0]))
        raise error("this file has an unresolved merge conflict", at, "keep one side and delete the markers")
    if found := _CONTROL.search(text):
        code = f"{ord(found[0]):04X}"
        hint = f'delete it, or write "\\u{code}" in double quotes'
        raise error(f"invisible character U+{code}", _span(source, text, found.start(), 1), hint)
    return source


def _encoding(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if len(content) > 1 and (content[0] == 0) != (content[1] == 0):
        return "utf-16-be" if content[0] == 0 else "utf-16-le"
    return "utf-8"


def _unix(text: str) -> str:
    return re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff"))


def _source(path: str, text: str) -> Source:
    return Source(path, tuple(text.split("\n")))


def _span(source: Source, text: str, offset: int, length: int) -> Location:
    line = text.count("\n", 0, offset) + 1
    column = offset - text.rfind("\n", 0, offset)
    return Location(source, line, column, line, column + length)
