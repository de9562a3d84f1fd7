"""The thread in at most so many characters: which of its sentences and lines a reader needs most."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter

from ...intake.parts.text_fields import ENVIRONMENT_PART, RESOLUTION_PART
from ...schemas.briefs import Excerpt, Software
from ...schemas.events import SUBJECT_PART
from ...schemas.replies import Reply
from ...schemas.spans import Span
from ...schemas.updates import PartText
from ..fixes.picking import find_fix
from .boilerplate import is_courtesy
from .errors import Error
from .folding import Folder, RankedError
from .parts import Part, Reading
from .pieces import Piece, Rank, Section, clipped, fit
from .sentences import MAX_SENTENCE_CHARS, wording
from .statements import Statements

_MAX_PROSE_CHARS = MAX_SENTENCE_CHARS + 100
_MAX_CAPTION_CHARS = 40
_MAX_LEAD_IN_CHARS = 80
_SHORT_CHARS = 30
_FIX_CHARS = 400
_MIN_REPEAT_CHARS = 20
_NEWS_REPLIES, _NEWS_SENTENCES = 3, 2

_Wanted = list[tuple[Excerpt, float]]


def digest_of(
    readings: Sequence[Reading],
    statements: Statements,
    errors: Sequence[Error],
    environment: Sequence[Software],
    max_chars: int,
) -> str:
    replies = [one.part for one in readings if one.part.is_reply]
    is_crowded = 2 * sum(len(part.text) for part in replies) > max_chars
    writer = _Writer([*_ranked(statements), *(_fix(replies) if is_crowded else ())], errors, environment, replies)
    sections = [Section(_caption(one.part), writer.pieces(one)) for one in readings]
    writer.folder.note_counts()
    return fit(sections, max_chars)


def _caption(part: Part) -> str:
    if part.is_attachment:
        name = f"Attachment {part.part_id.rpartition('/')[2]}"
    elif part.part_id in (ENVIRONMENT_PART, RESOLUTION_PART):
        name = part.part_id.capitalize()
    else:
        name = (part.author_role or "Comment").capitalize() if part.is_reply else ""
    name = " ".join(name.split())[:_MAX_CAPTION_CHARS]
    if part.internal:
        name = f"{name} (internal)" if name else "Internal"
    return name and f"{name}: "


def _ranked(statements: Statements) -> _Wanted:
    symptoms, asks = statements.symptom, statements.ask
    # The question is the first that says what about, as "Any ideas?" does not.
    question = max(asks, key=lambda ask: (len(ask.text) > _SHORT_CHARS, ask.text.endswith("?")), default=None)
    return [
        *((ask, Rank.ESSENTIAL + 3 if ask is question else Rank.STATEMENT + 4 - 2 * n) for n, ask in enumerate(asks)),
        *((one, Rank.STATEMENT - 3 * n if n else Rank.ESSENTIAL + 1) for n, one in enumerate(symptoms)),
        *((one, Rank.STATEMENT - n) for n, one in enumerate(statements.tried)),
    ]


def _fix(replies: Sequence[Part]) -> _Wanted:
    """The start of the passage that solved the thread, if any did."""
    fix = find_fix([_as_reply(one) for one in replies if not one.internal])
    if fix is None:
        return []
    part = next(one for one in replies if one.part_id == fix.part_id)
    start = max(part.text.find(fix.text.lstrip("… ")[:_SHORT_CHARS]), 0)
    return [(part.excerpt(start, start + min(len(fix.text), _FIX_CHARS)), Rank.STATEMENT - 2.5)]


def _as_reply(part: Part) -> Reply:
    by, is_resolution = "customer" if part.states_problem else None, part.part_id == RESOLUTION_PART
    return Reply(
        part.part_id, PartText(part.text, quotes=tuple(part.quotes)), part.spans, by, part.accepted, is_resolution
    )


class _Writer:
    """Turns the parts of one ticket into pieces, in their order."""

    def __init__(
        self, wanted: _Wanted, errors: Sequence[Error], environment: Sequence[Software], replies: Sequence[Part]
    ) -> None:
        self.folder = Folder()
        self._errors = [
            RankedError(one, Rank.STATEMENT + 12 - 4 * n if n else Rank.ESSENTIAL + 4) for n, one in enumerate(errors)
        ]
        self._wanted = [*wanted, *((error.line, rank) for error, rank in self._errors)]
        self._versions = {one.version for one in environment if one.version and len(one.version) > 1}
        self._ages = {part.part_id: age for age, part in enumerate(reversed(replies))}
        self._said: set[str] = set()

    def pieces(self, reading: Reading) -> list[Piece]:
        part = reading.part
        if part.part_id == SUBJECT_PART:
            self._said.add(wording(part.text))
            return [Piece(0, clipped(" ".join(part.text.split()), _MAX_PROSE_CHARS), Rank.ESSENTIAL + 2)]
        errors = [one for one in self._errors if one.error.line.part_id == part.part_id]
        wanted = [pair for pair in self._wanted if pair[0].part_id == part.part_id]
        blocks = reading.blocks
        pieces = list(self._prose(reading, wanted))
        for block in blocks:
            pieces += self._block(reading, block, errors, wanted)
        pieces += _unplaced_errors(reading, blocks, errors)
        pieces += [Piece(start, "", Rank.DROPPED, opens_line=False) for start, _ in reading.boilerplate]
        pieces.sort(key=attrgetter("start"))
        (_tie_blocks if part.is_reply else _tie_lead_ins)(pieces)
        return pieces

    def _prose(self, reading: Reading, wanted: _Wanted) -> Iterator[Piece]:
        part, told = reading.part, 0
        for place, sentence in enumerate(reading.sentences):
            text = " ".join(part.text[sentence.start : sentence.end].split())
            words = text.lower().rstrip(".!:")
            is_repeat = len(words) >= _MIN_REPEAT_CHARS and words in self._said
            self._said.add(words)
            rank = _rank_among(wanted, sentence.start, sentence.end)
            if is_repeat or (not rank and is_courtesy(text)):
                rank = Rank.DROPPED
            else:
                tells = len(text) >= _SHORT_CHARS or len(reading.sentences) <= _NEWS_SENTENCES
                rank = max(rank, self._rank_by_place(part, place, told if tells else None), self._rank_by_version(text))
                told += tells
            shown = "- " * sentence.is_item + clipped(text, _MAX_PROSE_CHARS)
            yield Piece(sentence.start, shown, rank, sentence.opens_line or sentence.is_item)

    def _rank_by_place(self, part: Part, place: int, told: int | None) -> float:
        """`told` sentences of some length came before this one. None if it is short itself."""
        if not part.is_reply:
            return Rank.DETAIL if part.is_attachment else Rank.PROSE - min(place, 40) / 4
        age = self._ages[part.part_id]
        if told is not None and told < _NEWS_SENTENCES and age < _NEWS_REPLIES:  # where the ticket stands now
            return Rank.NEWS - 6 * told - 4 * age
        return Rank.REPLY - min(place, 8) - min(age, 20) / 4

    def _rank_by_version(self, text: str) -> float:
        """The first mention of each version of the environment counts."""
        if not self._versions:
            return Rank.DROPPED
        named = [version for version in self._versions if version in text]
        self._versions.difference_update(named)
        return Rank.NEWS if named else Rank.DROPPED

    def _block(self, reading: Reading, block: Span, errors: Sequence[RankedError], wanted: _Wanted) -> list[Piece]:
        seen = [one for one in errors if one.error.sighting.start < block.end and block.start < one.error.sighting.end]
        if not seen and reading.is_boilerplate(block.start):
            return []
        pieces = self.folder.fold(reading.part.text, block, seen)
        if pieces and (first := pieces[0]).rank:
            as_command = min(_rank_among(wanted, block.start, block.start + 1), Rank.STATEMENT) - 1
            first.rank = max(first.rank, as_command, self._rank_by_version(first.text))
        return pieces


def _rank_among(wanted: _Wanted, start: int, end: int) -> float:
    best: float = Rank.DROPPED
    for one, rank in wanted:
        if one.start < end and start < one.end and rank > best:
            best = rank
    return best


def _unplaced_errors(reading: Reading, blocks: Sequence[Span], errors: Sequence[RankedError]) -> Iterator[Piece]:
    """Those that stand in neither a block nor a sentence, or too far into a long sentence to be shown with it."""
    for (line, _), rank in errors:
        in_block = any(block.start <= line.start < block.end for block in blocks)
        near = line.end - MAX_SENTENCE_CHARS
        if not (in_block or any(near <= one.start <= line.start < one.end for one in reading.sentences)):
            yield Piece(line.start, " ".join(line.text.split()), rank + 0.5)


def _tie_lead_ins(pieces: Sequence[Piece]) -> None:
    """A heading, or a sentence such as "Here is my code:", is shown only with what it leads into."""
    for after, piece in pairwise(reversed(pieces)):
        text = piece.text
        is_heading = piece.opens_line and after.opens_line and len(text) < _SHORT_CHARS and text[-1:].isalpha()
        leads_in = (text.endswith(":") and len(text) < _MAX_LEAD_IN_CHARS) or (is_heading and text[0] != "-")
        if leads_in and not piece.lines and Rank.DROPPED < piece.rank <= Rank.PROSE and after.rank:
            piece.rank, piece.needs = min(after.rank, Rank.OWN_FRAME) - 0.01, after


def _tie_blocks(pieces: Sequence[Piece]) -> None:
    """A reply's code is shown only with the sentence before it, and then is worth nearly as much."""
    for before, piece in pairwise(pieces):
        if piece.lines and not before.lines and Rank.ARTIFACT <= piece.rank < Rank.PROSE and before.rank:
            piece.rank, piece.needs = min(before.rank - 0.01, piece.rank + 15), before
