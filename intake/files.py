"""Files to events."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..schemas.errors import SettingError
from ..schemas.updates import Refusal
from .messages import Item, read_message, to_event
from .options import ReadOptions


def read_paths(paths: Sequence[str], options: ReadOptions) -> Iterator[Item]:
    """`-` is standard input."""
    for path in paths:
        if path != "-" and not Path(path).exists():
            raise SettingError(f"{path}: no such file")
    for path in paths:
        content = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
        if path.endswith(".jsonl") or content.lstrip().startswith(b'{"'):
            for number, line in enumerate(content.split(b"\n"), 1):
                if line.strip():
                    yield from read_message(line, options, position=f"{path} line {number}")
            continue
        try:
            yield to_event({"ticket_id": Path(path).name, "body": content.decode(options.encoding)}, options, path)
        except UnicodeDecodeError as error:
            yield Refusal(path, f"not valid {options.encoding} at byte {error.start}")
