"""Reads what a model is trained or scored on. All or nothing, as a result from part of the files would mislead."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from ...model.training.datasets import read_examples
from ...model.training.examples import Example
from ...schemas.errors import BadInputError
from ...schemas.events import SUBJECT_PART
from ...schemas.updates import PartText, Refusal, Update
from ..inputs.reading import read_files
from ..settings import Settings

Item = TypeVar("Item")
Refuse = Callable[[Refusal], None]


def read_labelled(files: Sequence[Path], refuse: Refuse) -> list[Example]:
    return all_or_nothing((item for path in files for item in read_examples(path)), "labelled tickets", refuse)


def read_parts(files: Sequence[Path], settings: Settings, refuse: Refuse) -> list[PartText]:
    """Of a part's versions the last counts, and what the files delete is left out."""
    parts: dict[tuple[str, str, str | None], PartText] = {}
    deleted: set[tuple[str, str, str | None]] = set()
    refusals: list[Refusal] = []
    for item in read_files(list(map(str, files)), settings):
        if isinstance(item, Refusal):
            refusals.append(item)
        elif isinstance(item, Update):
            ticket = item.source, item.ticket_id
            if item.deleted:
                deleted.add((*ticket, item.part_id))
            elif item.restored:
                deleted.discard((*ticket, item.part_id))
            texts = ((SUBJECT_PART, item.subject), (item.part_id, item.body))
            parts |= {(*ticket, part_id): text for part_id, text in texts if text is not None}
    kept = [text for key, text in parts.items() if deleted.isdisjoint((key, (*key[:2], None)))]
    return all_or_nothing([*refusals, *kept], "tickets", refuse)


def all_or_nothing(read: Iterable[Item | Refusal], name: str, refuse: Refuse) -> list[Item]:
    items = list(read)
    refusals = [item for item in items if isinstance(item, Refusal)]
    for refusal in refusals:
        refuse(refusal)
    if refusals:
        raise BadInputError(f"{len(refusals):,} refusal{'s' if len(refusals) > 1 else ''} to mend first")
    if not items:
        raise BadInputError(f"no {name}")
    return [item for item in items if not isinstance(item, Refusal)]
