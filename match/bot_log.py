"""The output of a bot's process: capturing it within a size limit, and finding the cause of a crash in it."""

import io
import re

MAX_HEAD_BYTES, MAX_TAIL_BYTES = 2**15, 2**18
MAX_CAUSE_LINES, MAX_LINE_LENGTH = 3, 300
_COLOR_CODE = re.compile(r"\x1b\[[\d;]*m")
_FRAME = re.compile(r'[ >] File "(?:.*[\\/])?(.+)", line (\d+)')  # loguru marks one frame with ">"


class BoundedLog:
    """Keeps the first `MAX_HEAD_BYTES` and the last `MAX_TAIL_BYTES` of a stream."""

    def __init__(self) -> None:
        self._content, self._omitted_count = bytearray(), 0

    def read_stream(self, stream: io.BufferedReader) -> None:
        """Read `stream` to its end, and close it."""
        with stream:
            while chunk := stream.read1(2**16):
                self._content += chunk
                excess = max(len(self._content) - MAX_HEAD_BYTES - MAX_TAIL_BYTES, 0)
                del self._content[MAX_HEAD_BYTES : MAX_HEAD_BYTES + excess]
                self._omitted_count += excess

    def get_content(self) -> bytes:
        notice = f"\n[{self._omitted_count:,} bytes omitted]\n".encode() if self._omitted_count else b""
        return bytes(self._content[:MAX_HEAD_BYTES] + notice + self._content[MAX_HEAD_BYTES:])


def split_log_lines(log: bytes) -> list[str]:
    """Return the lines that are not blank, without color codes."""
    return [line for line in _COLOR_CODE.sub("", log.decode(errors="replace")).splitlines() if line.strip()]


def find_crash_cause(lines: list[str]) -> list[str]:
    """Return the last distinct exceptions, each with its file and line. Without a traceback, return the last lines."""
    exceptions, frame = [], None
    for line in lines:
        if match := _FRAME.match(line[: 4 * MAX_LINE_LENGTH]):
            frame = match
        elif frame and not line.startswith(" "):  # the first unindented line ends a traceback
            exceptions.append(f"{line[:MAX_LINE_LENGTH]} ({frame[1]}, line {frame[2]})")
            frame = None
    return (list(dict.fromkeys(exceptions)) or [line[:MAX_LINE_LENGTH] for line in lines])[-MAX_CAUSE_LINES:]
