"""One reply, cut into sentences and blocks, with what each of them does."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from ...schemas.replies import Reply
from ...schemas.spans import Label, Range, trimmed
from .cues import Cue, Cues, cues_of, plain, union

REMEDY = Cue.ADVICE | Cue.OPTION | Cue.REPAIR | Cue.CAUSE
SMALL_TALK = Cue.COURTESY | Cue.THANKS | Cue.FORMULA | Cue.SIGN_OFF
_NO_ANSWER = Cue.REQUEST | Cue.PROMISE | Cue.TROUBLE | Cue.FAILS | Cue.WORKS | Cue.CREDIT
_SEEKING = Cue.REQUEST | Cue.DIAGNOSIS | Cue.PROMISE
_OF_A_QUESTION = Cue.PROPOSAL | Cue.TROUBLE | Cue.REQUEST | Cue.THANKS | Cue.FAILS | Cue.DIAGNOSIS
_OUTCOME = Cue.FOUND | Cue.WORKS | Cue.CREDIT | Cue.FAILS

STATEMENT_WORDS = 4
_READ_CHARS, _READ_PIECES = 20_000, 200
_REMEMBERED_SENTENCES = 1024
# It starts with a known character, which lets the search skip all others.
_SENTENCE_END = re.compile(
    r"[.!?\n。！？](?:(?<=[\n。！？])|(?<!\d\.)(?<![ei]\.[ge]\.)[ \t]++|(?<=\w\w\d\.) |(?<=\.\d\.) )"
)
_QUESTION = re.compile(r"[?？][\W_]{0,6}$|^¿")
_STEP = re.compile(r"(?:\d\d?[.)]|[-*•])\s")
_OPENING = re.compile(r"([^\n,!:.]{2,40}?)((?: (?:[@A-ZÀ-Þ][\w.-]{0,30}+|there|all|team|again)){0,3}) ?[,!:.\n]\s*+")
_LINK = re.compile(r"https?://\S++")
_SHORTEST_REPEAT_CHARS = 25
_MOST_WORDS_IN_OUTCOME = 20  # in a longer sentence, "works well" describes something
_MOST_WORDS_IN_NAME = 5


class Piece(NamedTuple):
    """A sentence, or a block of code or output."""

    start: int
    end: int
    cues: Cues
    words: int = 0
    block: Label | None = None
    is_question: bool = False
    is_step: bool = False
    has_link: bool = False

    @property
    def informs(self) -> bool:
        """It could belong to an answer."""
        if self.block or self.cues & REMEDY:
            return True
        if self.is_question:
            return False
        return bool(self.cues & Cue.ACTION) or not self.cues & (SMALL_TALK | _NO_ANSWER)


@dataclass(frozen=True, slots=True)
class Reading:
    reply: Reply
    pieces: Sequence[Piece]
    """Without the greeting, the signature and what is quoted."""
    cues: Cues
    answer_words: int
    """Of what could be an answer. A block or a link counts as a statement."""

    def count(self, cues: int) -> int:
        return sum(bool(piece.cues & cues) for piece in self.pieces)


def read(reply: Reply, said: set[str]) -> Reading:
    """`said` has the sentences of the earlier replies and gains this one's, as a forum's quotes are not marked."""
    pieces: list[Piece] = []
    own: set[str] = set()
    for (start, end), block in islice(_cut(reply), _READ_PIECES):
        if block:
            # A block quote that opens a reply is what it answers. A later one is what it cites, such as a manual.
            if (start, end) not in reply.body.block_quotes or any(piece.informs for piece in pieces):
                pieces.append(Piece(*trimmed(reply.body.text, start, end), Cues(), block=block))
            continue
        if not pieces:
            start = _after_greeting(reply.body.text, start, end)
        text = reply.body.text[start:end]
        words, meaning = _understood(text)
        if text == "--" and pieces:
            break
        if not words or (len(words) >= _SHORTEST_REPEAT_CHARS and words in said):
            continue
        piece = Piece(start, end, *meaning)
        if piece.cues & Cue.SIGN_OFF and pieces:
            break
        own.add(words)
        pieces.append(piece)
    said |= own
    pieces = _without_name(pieces)
    lengths = (one.words + STATEMENT_WORDS * bool(one.block or one.has_link) for one in pieces if one.informs)
    return Reading(reply, pieces, union(piece.cues for piece in pieces), sum(lengths))


def _cut(reply: Reply) -> Iterator[tuple[Range, Label | None]]:
    """The sentences and the blocks outside the quotes."""
    text, position = reply.body.text[:_READ_CHARS], 0
    labels = {span.start: span.label for span in reply.spans}
    apart: list[tuple[int, int, Label | None]] = [(start, end, None) for start, end in reply.body.quotes]
    apart += ((start, end, labels.get(start, Label.CODE)) for start, end in reply.body.code_blocks)
    apart += ((start, end, Label.OUTPUT) for start, end in reply.body.block_quotes)
    apart += ((span.start, span.end, span.label) for span in reply.spans if _is_block(text, span.start, span.end))
    for start, end, label in sorted(apart, key=lambda one: (one[0], one[2] is not None, -one[1])):
        if position <= start < len(text):
            yield from _sentences(text, position, start)
            if label:
                yield (start, end), label
        if start < len(text):
            position = max(position, end)
    yield from _sentences(text, position, len(text))


def _is_block(text: str, start: int, end: int) -> bool:
    """It has its lines to itself."""
    before, after = text[max(start - 40, 0) : start].rpartition("\n")[2], text[end : end + 40].partition("\n")[0]
    return not (before + after).strip() and not _LINK.fullmatch(text, start, end)


def _sentences(text: str, start: int, end: int) -> Iterator[tuple[Range, None]]:
    for stop in [*(found.end() for found in _SENTENCE_END.finditer(text, start, end)), end]:
        first, last = trimmed(text, start, stop)
        if first < last:
            yield (first, last), None
        start = stop


def _after_greeting(text: str, start: int, end: int) -> int:
    opening = _OPENING.match(f"{text[start:end]}\n")
    if not opening or len(words := opening[1].split()) > _MOST_WORDS_IN_NAME:
        return start
    # In "Guten Tag Herr Roth", the second word looks like a name.
    greeting = " ".join(opening[0].split()[:2] if len(words) == 1 else words)
    return min(start + opening.end(), end) if cues_of(plain(greeting)) & Cue.GREETING else start


@lru_cache(maxsize=_REMEMBERED_SENTENCES)
def _understood(text: str) -> tuple[str, tuple[Cues, int, None, bool, bool, bool]]:
    """A sentence's words, and what follows the offsets in its piece. Each new comment has its thread read again."""
    step = _STEP.match(text)
    words = plain(_LINK.sub("link", text[step.end() :] if step else text))
    cues, count, is_question = cues_of(words), words.count(" ") + 1, bool(_QUESTION.search(text))
    if is_question and cues & (Cue.FORMULA | Cue.CHECK_BACK):
        meant, is_question = Cue.COURTESY, False
    else:
        meant = cues & _OF_A_QUESTION if is_question else _of_statement(cues, count)
    return words, (Cues(meant), count, None, is_question, bool(step), "://" in text)


def _of_statement(cues: int, words: int) -> int:
    """Less the cues that others overrule."""
    cues &= ~Cue.PROPOSAL
    if cues & Cue.CONDITION:
        cues &= ~_OUTCOME
    if words > _MOST_WORDS_IN_OUTCOME and not cues & (Cue.ACTION | Cue.THANKS):
        cues &= ~Cue.WORKS
    if cues & Cue.THANKS and words <= _MOST_WORDS_IN_NAME and not cues & Cue.ACTION:  # "Fixed, thank you"
        cues &= ~Cue.REPAIR
    if cues & Cue.FAILS:
        cues &= ~(Cue.WORKS | Cue.CREDIT | Cue.ACTION | Cue.FOUND)
    if cues & (Cue.REQUEST | Cue.FORMULA | Cue.TROUBLE | Cue.DIAGNOSIS):
        cues &= ~(Cue.ADVICE | Cue.OPTION)
    if cues & Cue.FORMULA and not cues & Cue.THANKS:
        cues &= ~Cue.WORKS
    if cues & (Cue.REQUEST | Cue.PROMISE) or (cues & Cue.CONDITION and not cues & Cue.ACTION):
        cues &= ~Cue.REPAIR
    if cues & (Cue.FORMULA | Cue.CONDITION) and cues & _SEEKING:  # "If it persists, send us the log"
        cues = cues & ~_SEEKING | Cue.COURTESY
    return cues


def _without_name(pieces: list[Piece]) -> list[Piece]:
    """A few short lines after a last "Thanks" are a signature."""
    for number in range(len(pieces) - 1, 0, -1):
        piece = pieces[number]
        if piece.cues & SMALL_TALK:
            return pieces[: number + 1]
        if piece.block or piece.has_link or piece.cues & ~Cue.HINT or piece.words > _MOST_WORDS_IN_NAME:
            break
    return pieces
