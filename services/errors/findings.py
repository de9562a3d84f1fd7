"""What log analysis finds in one part. Reading it takes the time, and needs no lock."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import Connection

from ...analysis.errors.codes import ErrorCodes
from ...analysis.errors.edges import declared_lines
from ...analysis.errors.fingerprints import Fault
from ...analysis.errors.grouping import phrases, retelling, tellings
from ...analysis.errors.sightings import Sighting, find_faults
from ...analysis.templates import drain, excerpts
from ...schemas.spans import Label, Range, StoredSpan
from ...storage.db import phrase_index
from ...storage.errors import analysed_parts
from ...storage.errors.analysed_parts import Part
from ...storage.errors.grouping import known_messages
from ...storage.errors.grouping.known_messages import Search
from ..pipeline.batching import sliced
from ..tickets.rules.routing import concerns_logs
from .grouping.recording import TERM_SEPARATOR, prepare

_TEXTS_AT_ONCE = 100


class Findings(NamedTuple):
    faults: Sequence[Sighting] = ()
    log_lines: Mapping[drain.Message, excerpts.Lines] = {}
    text: str = ""
    spans: Sequence[StoredSpan] = ()
    searched: Sequence[Range] = ()
    """Where it may retell a known message."""
    phrases: Set[int] = frozenset()

    def with_texts(self) -> list[tuple[Fault, str]]:
        return [(one.fault, self.text[one.start : one.end]) for one in self.faults]


class Retellings:
    """Remembers the anchors of all messages that have been known, so that few phrases need looking up."""

    def __init__(self) -> None:
        self._anchors: set[int] = set()
        self._last_id = 0

    def find(self, tx: Connection, found: Mapping[Part, Findings]) -> dict[Part, list[Sighting]]:
        """The caller holds `analysed_parts.lock`, so no message becomes known meanwhile."""
        new = known_messages.anchors_after(tx, self._last_id)
        self._anchors.update(new.values())
        self._last_id = max(new, default=self._last_id)
        held = {part: anchors for part, one in found.items() if (anchors := self._anchors & one.phrases)}
        known: dict[int, list[tuple[retelling.Known, frozenset[int]]]] = defaultdict(list)
        for anchor, wording, firm in known_messages.with_anchors(tx, set[int]().union(*held.values())):
            known[anchor].append(_with_phrases(wording, firm=firm))
        retold: dict[Part, list[Sighting]] = {}
        for part, anchors in held.items():
            one = found[part]
            if messages := [message for at in anchors for message, needed in known[at] if needed <= one.phrases]:
                retold[part] = retelling.find_retold(one.text, one.searched, messages, one.faults, one.spans)
        return retold


@lru_cache(maxsize=20_000)  # a message with a common anchor comes up in most batches
def _with_phrases(wording: str, *, firm: bool) -> tuple[retelling.Known, frozenset[int]]:
    message = tuple(wording.split(TERM_SEPARATOR))
    return retelling.Known(message, firm), tellings.phrases_in(message)


def holders(tx: Connection, searches: Sequence[Search]) -> list[int]:
    """The parts that may hold a message. A look at a text's words costs far less than analysing it again."""
    needed: dict[int, list[frozenset[int]]] = defaultdict(list)
    for part_ref, place in phrase_index.holding(tx, [one.phrases for one in searches]):
        needed[part_ref].append(searches[place].words)
    found = {ref for ref, choices in needed.items() if not all(choices)}
    for some in sliced(sorted(needed.keys() - found), _TEXTS_AT_ONCE):
        for ref, (text, _) in analysed_parts.texts(tx, some).items():
            if any(map(phrases.words_in(text).issuperset, needed[ref])):
                found.add(ref)
    return sorted(found)


def read(
    text: str,
    quotes: Sequence[Range],
    spans: Sequence[StoredSpan],
    codes: ErrorCodes,
    *,
    corrected: bool,
    with_logs: bool,
) -> Findings:
    """A person's correction states all the errors of its part, so nothing is retold there."""
    own = [span for span in spans if not span.quoted or (span.corrected and span.label is Label.ERROR)]
    has_errors = any(map(concerns_logs, own))
    declared = [] if corrected else list(declared_lines(text, chain(quotes, ((one.start, one.end) for one in spans))))
    faults = (
        find_faults(sorted([*own, *declared], key=attrgetter("start")), codes, text) if has_errors or declared else []
    )
    prepare(faults)
    log_lines = excerpts.read_logs(own) if has_errors and with_logs else {}
    searched = [] if corrected else retelling.searched_ranges(text, spans, quotes, faults)
    return Findings(faults, log_lines, text, spans, searched, retelling.phrases_of(text, searched))
