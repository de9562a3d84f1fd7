"""What log analysis finds in one part. Reading it takes the time, and needs no lock."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import Connection

from ...analysis.errors.codes import ErrorCodes
from ...analysis.errors.fingerprints import Fault
from ...analysis.errors.grouping import retelling
from ...analysis.errors.sightings import Sighting, find_faults
from ...analysis.templates import drain, excerpts
from ...schemas.spans import Label, Range, StoredSpan
from ...storage.errors.analysed_parts import Part
from ...storage.errors.grouping import known_messages
from ..tickets.rules.routing import concerns_logs
from .grouping.recording import TERM_SEPARATOR, prepare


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
            if messages := [message for at in anchors for message, phrases in known[at] if phrases <= one.phrases]:
                retold[part] = retelling.find_retold(one.text, one.searched, messages, one.faults, one.spans)
        return retold


@lru_cache(maxsize=20_000)  # a message with a common anchor comes up in most batches
def _with_phrases(wording: str, *, firm: bool) -> tuple[retelling.Known, frozenset[int]]:
    message = tuple(wording.split(TERM_SEPARATOR))
    return retelling.Known(message, firm), retelling.phrases_in(message)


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
    faults = find_faults(own, codes, text) if has_errors else []
    prepare(faults)
    log_lines = excerpts.read_logs(own) if has_errors and with_logs else {}
    searched = [] if corrected else retelling.searched_ranges(text, spans, quotes, faults)
    return Findings(faults, log_lines, text, spans, searched, retelling.phrases_of(text, searched))
