"""Incremental reading of a large JSON document, one bounded value at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any, NoReturn, TextIO

_WHITESPACE = re.compile(r"[ \t\r\n]*")


def _reject_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


class JsonStream:
    """Buffers at most twice `max_value_length` characters. Malformed input, or a longer value, raises ValueError."""

    def __init__(self, file: TextIO, max_value_length: int) -> None:
        self._file, self._max_value_length = file, max_value_length
        self._decoder, self._buffer, self._offset = json.JSONDecoder(parse_constant=_reject_constant), "", 0

    def _peek_character(self) -> str:
        """Skip whitespace, and buffer enough text for the next value."""
        if len(self._buffer) - self._offset < self._max_value_length:
            if text := self._file.read(self._max_value_length):
                self._buffer, self._offset = self._buffer[self._offset :] + text, 0
        self._offset = _WHITESPACE.match(self._buffer, self._offset).end()  # type: ignore[union-attr]
        return self._buffer[self._offset : self._offset + 1]

    def expect_character(self, expected: str) -> None:
        """Consume the character `expected`. The empty string stands for the end of the document."""
        if (character := self._peek_character()) != expected:
            raise ValueError(f"expected {expected or 'the end'!r}, found {character or 'the end'!r}")
        self._offset += len(expected)

    def read_value(self) -> Any:
        self._peek_character()
        try:
            value, self._offset = self._decoder.raw_decode(self._buffer, self._offset)
        except RecursionError:
            raise ValueError("a value is nested too deeply") from None
        except json.JSONDecodeError:
            raise ValueError(f"a value is not valid JSON, or is over {self._max_value_length:,} characters") from None
        return value

    def iterate_items(self, opening: str = "[", closing: str = "]") -> Iterator[int]:
        """Yield the index of each item of an array. The caller consumes the item."""
        self.expect_character(opening)
        index = 0
        while self._peek_character() != closing:
            if index:
                self.expect_character(",")
            yield index
            index += 1
        self.expect_character(closing)

    def iterate_keys(self) -> Iterator[Any]:
        """Yield each key of an object. The caller consumes the value."""
        for _ in self.iterate_items("{", "}"):
            key = self.read_value()
            self.expect_character(":")
            yield key
