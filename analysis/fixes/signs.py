"""What speaks for and against a reply being its thread's fix: what it says, and what is said after it."""

import math
from collections.abc import Sequence
from itertools import takewhile
from typing import Literal

from ...schemas.spans import Label
from .cues import Cue, Cues
from .replies import REMEDY, SMALL_TALK, STATEMENT_WORDS, Reading

Verdict = Literal["confirmed", "thanked", "refuted"]

_SUCCESS = Cue.WORKS | Cue.CREDIT | Cue.FOUND
_EXPLANATION_WORDS = 15
_LONG_WORDS = 150
_DISCUSSION_REPLIES = 4
_FARTHEST_VERDICT = 4


def points(reading: Reading, before: Reading | None) -> float:
    """For what it says. One plain instruction has 2.5. The values began as a logistic fit on model-judged threads."""
    cues, pieces, solved = reading.cues, reading.pieces, is_solved(reading)
    asks, is_agent = any(piece.is_question for piece in pieces[-2:]), reading.reply.by == "agent"
    telling = next((piece.cues for piece in pieces if piece.informs), Cues())
    is_brief, has_code = reading.answer_words < 2 * _EXPLANATION_WORDS, _has_code(reading)
    signs = (
        (1.3, Cue.ADVICE in cues),
        (0.6, reading.count(Cue.ADVICE) > 1),
        (0.4, bool(cues & (Cue.ADVICE | Cue.OPTION))),
        (0.8, bool(telling & (Cue.ADVICE | Cue.REPAIR)) or (is_brief and Cue.ADVICE in cues)),
        (2.2, solved),
        (0.5, solved and Cue.FOUND in cues),
        (0.6, Cue.CAUSE in cues),
        (0.4, Cue.ACTION in cues and solved),
        (-1.0, before is not None and _asks(before) and not solved and not is_agent and Cue.ADVICE not in telling),
        (-1.2, reading.reply.by == "customer" and not solved),
        (0.4, Cue.HINT in cues),
        (0.9, has_code),
        (0.9, has_code and not cues & (Cue.ACTION | Cue.THANKS) and not asks),
        (0.2, any(piece.has_link for piece in pieces)),
        (0.3, length(reading)),
        (1.4, is_agent),
        (1.0, is_agent and Cue.ACTION in cues),
        (-0.7, any(piece.block == Label.ERROR for piece in pieces)),
        (-1.3, sum(piece.is_question for piece in pieces) / len(pieces)),
        (-0.9, asks),
        (-0.6, not is_agent and any(piece.is_question for piece in pieces)),
        (-1.5, Cue.REQUEST in cues),
        (-1.3, Cue.DIAGNOSIS in cues),
        (-1.6, not solved and any(piece.cues & Cue.TROUBLE for piece in (*pieces[:3], *pieces[-2:]))),
        (-0.7, _fails(reading)),
        (-1.2, solved and not is_agent and _goes_on(reading)),
        (-0.6 if has_code else -1.0, Cue.PROMISE in cues),
        (-0.3 if has_code else -0.8, Cue.DOUBT in cues),
        (-0.7, not is_agent and pieces[0].cues & SMALL_TALK == Cue.THANKS and not telling & Cue.REPAIR),
    )
    return sum(weight * value for weight, value in signs)


def is_discussion(readings: Sequence[Reading]) -> bool:
    """Much is said, and back and forth: it is no mere list of answers."""
    lengthy = [one for one in readings if sum(piece.words for piece in one.pieces) >= 2 * _EXPLANATION_WORDS]
    turns = sum(Cue.THANKS in one.cues or _asks(one) for one in readings)
    return len(lengthy) >= _DISCUSSION_REPLIES and turns >= len(readings) / 4


def length(reading: Reading) -> float:
    """From 0 to 2.4."""
    return math.log1p(min(reading.answer_words, _LONG_WORDS) / _EXPLANATION_WORDS)


def may_fix(reading: Reading) -> bool:
    if reading.reply.by == "customer":
        return is_solved(reading) or Cue.ADVICE in reading.cues
    return bool(reading.cues & (REMEDY | Cue.PROPOSAL)) or reading.answer_words >= STATEMENT_WORDS


def is_solved(reading: Reading) -> bool:
    """The writer has solved it, and says how."""
    cues = reading.cues
    if _fails(reading):
        return False
    if Cue.REPAIR in cues or (Cue.FOUND in cues and reading.answer_words >= _EXPLANATION_WORDS):
        return True
    return bool(cues & _SUCCESS) and (bool(cues & (Cue.ACTION | Cue.ADVICE | Cue.CAUSE)) or _has_code(reading))


def verdicts(readings: Sequence[Reading]) -> dict[int, Verdict]:
    """What later replies say of each reply. They seldom name it, so they are taken to mean the last remedy."""
    found: dict[int, Verdict] = {}
    remedy = statement = None
    for number, reading in enumerate(readings):
        meant = statement if remedy is None or found.get(remedy) == "refuted" else remedy
        if meant is not None and reading.pieces and _may_judge(reading, readings[meant + 1 : number]):
            if _refutes(reading, is_next=meant == number - 1 and found.get(meant) != "confirmed"):
                found[meant] = "refuted"
            elif _confirms(reading, found.get(meant)):
                found[meant] = "confirmed"
            elif statement == number - 1 and _thanks(reading) and Cue.PROMISE not in readings[number - 1].cues:
                found.setdefault(number - 1, "thanked")
        if _offers(reading):
            statement = number
            if reading.cues & (REMEDY | Cue.PROPOSAL) or _has_code(reading):
                remedy = number
    return found


def _may_judge(reading: Reading, between: Sequence[Reading]) -> bool:
    """Once a forum's talk has moved on, "it works" is about something else."""
    if reading.reply.by:
        return reading.reply.by == "customer"
    return len(between) < _FARTHEST_VERDICT and sum(one.answer_words for one in between) < _EXPLANATION_WORDS * 2


def _offers(reading: Reading) -> bool:
    if not may_fix(reading) or Cue.CREDIT in reading.cues or _fails(reading):
        return False
    return is_solved(reading) or not reading.cues & (Cue.TROUBLE | Cue.REQUEST)


def _refutes(reading: Reading, *, is_next: bool) -> bool:
    if not any(piece.cues & Cue.FAILS and not piece.cues & Cue.ADVICE for piece in reading.pieces[:3]):
        return False
    is_asker = reading.reply.by == "customer" and Cue.TROUBLE not in reading.cues
    return is_asker or (is_next and Cue.ADVICE not in reading.cues)


def _confirms(reading: Reading, so_far: Verdict | None) -> bool:
    if _fails(reading):
        return False
    if Cue.CREDIT in reading.cues and so_far != "refuted":
        return not reading.cues & (Cue.REPAIR | Cue.FOUND) or Cue.THANKS in reading.cues
    is_brief = reading.answer_words < _EXPLANATION_WORDS or Cue.THANKS in reading.cues
    return Cue.WORKS in reading.cues and is_brief and not is_solved(reading) and so_far != "refuted"


def _asks(reading: Reading) -> bool:
    """What follows is likely the asker's answer."""
    return Cue.REQUEST in reading.cues or (
        Cue.TROUBLE not in reading.cues and any(piece.is_question for piece in reading.pieces)
    )


def _thanks(reading: Reading) -> bool:
    is_content = not reading.cues & (Cue.TROUBLE | Cue.FAILS) and not any(piece.is_question for piece in reading.pieces)
    return is_content and any(piece.cues & Cue.THANKS for piece in reading.pieces[:2])


def _fails(reading: Reading) -> bool:
    """Its last word on the outcome is that the problem remains. After an opening instruction, that is a caveat."""
    if reading.pieces and Cue.ADVICE in reading.pieces[0].cues:
        return False
    outcomes = [piece.cues for piece in reading.pieces if piece.cues & (_SUCCESS | Cue.FAILS | Cue.REPAIR)]
    return bool(outcomes) and Cue.FAILS in outcomes[-1] and not outcomes[-1] & (Cue.REPAIR | Cue.ADVICE)


def _goes_on(reading: Reading) -> bool:
    """The writer has solved one thing, and now has trouble with another."""
    after = takewhile(lambda piece: not piece.cues & (_SUCCESS | Cue.REPAIR), reversed(reading.pieces))
    return any(piece.is_question or piece.cues & Cue.TROUBLE or piece.block == Label.ERROR for piece in after)


def _has_code(reading: Reading) -> bool:
    blocks = {piece.block for piece in reading.pieces}
    return bool(blocks & {Label.CODE, Label.FILE_CONTENT}) or any(
        span.label == Label.CODE and piece.start <= span.start < piece.end
        for span in reading.reply.spans[:20]
        for piece in reading.pieces
    )
