"""A wording: a message's tokens without their values, as terms such as `'disk`, `=404` and `*`.

It is all that grouping knows of a message, and it is stored as it is.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from http import HTTPStatus
from itertools import pairwise

from ....intake.masking.lexicon.words import Frequency
from .tokens import ENDS, UNSPACED, Kind, Token
from .vocabulary import ADVICE, BANNER, CONSEQUENCES, COUNTED, EMPTY, FAILURE, FILLER, STEPS, SUCCESS, SYMPTOM, is_known

Wording = tuple[str, ...]

SPECIFIC_WEIGHT = 3
"""A message that weighs this much is unlikely to be another fault's as well."""

_PLAIN = Kind.WORD + Kind.NAME
_COUNTED = frozenset(Kind.WORD + word for word in COUNTED)
_HOW = FAILURE - EMPTY - FILLER
_MAX_TERMS = 40
_MAX_SENTENCES = 3
_MAX_STEP_WEIGHT = 4
_DETERMINERS = frozenset(["the", "this", "your", "you", "we"])
_BANNER_ENDS = frozenset(["wrong", "occurred", "request", "sorry", "oops"])
_LIKELY_BANNER_ENDS = frozenset(["error", "problem", "failed", "and", "then"])
_VERBS = frozenset(["is", "are", "was", "has", "have", "does", "do", "can", "could", "must"])
_ADVICE_OPENINGS = (
    "you will need",
    "you may need",
    "you may want",
    "you might",
    "you should",
    "you can also",
    "this may",
    "this might",
    "this can",
    "this usually",
)
_FAILED = frozenset(["failed", "failure", "error", "errors", "unsuccessful"])
_CAUSAL = frozenset(["because", "due", "no", "not", "without"])
_UNEXPLAINED = re.compile(
    r"(?:(?:unknown|unexpected|internal|an) (?:error|problem)(?: has)?(?: occurr?ed)?|went wrong)"
    r" (?:while|during|when) "
)
_HTTP_OR_EXIT_STATUS = re.compile(r"=(?:[45]\d\d|-?\d|1[23]\d|255|0x80004005|0xc0000005)")
_RESULT = re.compile(r"=0x[8c][0-9a-f]{7}")
_STATUS_PHRASES = {f"={status.value}": status.phrase.casefold() for status in HTTPStatus if status >= 400}
# A status from 129 up names the signal that ended the process, and one from 400 up is HTTP's.
_EXIT_STATUS = re.compile(
    r"(?i)\b(?:exit(?:ed)?|return(?:ed)?|failed,?)(?: with)?(?: an?)?(?: non-zero)?(?: exit| error| return)? ?"
    r"(?:code|status|value)(?: was| of)?[ :=]{1,3}(?:-?\d\d?|1[01]\d|255)(?: from \S+)?\W*(?:\([^()]*\)\W*)?$"
    r"|returned \d exit status$|exited with error code\W*$|failed with result 'exit-code'\W*$"
)
_SIGN_OF_STATUS = re.compile("code|status|value")  # far quicker
_FAILED_JOB = re.compile(r"(?i)\b(?:job|task|build|command|process) (?:has )?failed|\bfailed to fetch\W*$")
# A pattern that opens with a character is found several times as fast.
_SPACED_BANNER, _SPACED_SYMPTOM = (re.compile(f" {phrases.pattern}") for phrases in (BANNER, SYMPTOM))
_WORD = re.compile(r"\w+")
_UNSPACED = re.compile(f"[{UNSPACED}]")


def wording_of(tokens: Iterable[Token]) -> Wording:
    terms: list[str] = []
    last = Kind.CLAUSE_END
    for kind, _, _, text, _ in tokens:
        term = kind if kind == Kind.VALUE else kind + text
        if len(term) > 1 or not (term == last or (term in ENDS and last in ENDS)):
            terms.append(last := term)
    return tuple(terms[:-1] if last in ENDS else terms)


def words_of(wording: Iterable[str]) -> Wording:
    """What stays the same when a person types the message again."""
    return _words_in(" ".join(wording))


@lru_cache(maxsize=4096)
def _words_in(text: str) -> Wording:
    return tuple(_WORD.findall(text))


def in_singular(wording: Iterable[str]) -> Wording:
    """Programs count some things: `1 row`, `2 rows`."""
    return tuple([term[:-1] if term in _COUNTED else term for term in wording])


@lru_cache(maxsize=50_000)
def weight(wording: Wording) -> int:
    """How many telling words it has. A constant counts double, and a code is enough."""
    words = " ".join([term.lstrip(_PLAIN).replace(" ", "") for term in wording if len(term) > 1])
    words, symptoms = _SPACED_SYMPTOM.subn(" ", _SPACED_BANNER.sub(" ", f" {words}"))
    return min(symptoms, 1) + sum(map(_weight_of, set(words.split())))


@lru_cache(maxsize=50_000)
def _weight_of(word: str) -> int:
    if word[0] == Kind.CODE:
        return SPECIFIC_WEIGHT
    if word[0] == Kind.CONSTANT:
        return 0 if _HTTP_OR_EXIT_STATUS.fullmatch(word) or BANNER.fullmatch(word[1:]) else 2
    return int(word[0] != Kind.EXCEPTION and word not in FILLER and word not in EMPTY and len(word) > 1)


def is_banner(wording: Wording) -> bool:
    """Whether it says no more than `Upload failed` does."""
    if Kind.LITERAL in wording or weight(wording) > 1:
        return False
    if weight(wording) and wording[0][0] == Kind.EXCEPTION and not SYMPTOM.search(" ".join(words_of(wording))):
        return False
    telling = (term for term in wording if weight((term,)) and term[1:] not in FAILURE)
    return not weight(wording) or all(term[0] == Kind.WORD and is_known(term[1:], Frequency.KNOWN) for term in telling)


def is_outcome(message: str, wording: Wording) -> bool:
    """Whether it only says that another program or a job has failed, which has told the cause elsewhere."""
    if not weight(wording):
        return bool(_exit_status(message) or _FAILED_JOB.search(message))
    return ends_in_status(message, wording) and (
        weight(tuple(term for term in wording if term[0] == Kind.WORD)) <= SPECIFIC_WEIGHT
    )


def ends_in_status(message: str, wording: Wording) -> bool:
    """Whether an exit status is all that it says of how something failed."""
    status = _exit_status(message)
    if not status or has_code(wording):
        return False
    return message.endswith(" with ", 0, status.start()) or _HOW.isdisjoint(term[1:] for term in wording)


def _exit_status(message: str) -> re.Match[str] | None:
    return _EXIT_STATUS.search(message) if _SIGN_OF_STATUS.search(message.casefold()) else None


def is_failed_step(wording: Wording) -> bool:
    """Whether it says no more than `Failed to install the package` or `Unknown error while saving` does."""
    words = [term[1:] for term in wording if term[0] == Kind.WORD]
    if weight(wording) > _MAX_STEP_WEIGHT or _says_how(wording) or any(term[0] == Kind.CONSTANT for term in wording):
        return False
    is_unexplained = _UNEXPLAINED.search(" ".join(words))
    pairs = [set(pair) for pair in pairwise(word for word in words if word not in ("to", "s", "while"))]
    is_tool = any(pair & STEPS and pair & _FAILED for pair in pairs) and _CAUSAL.isdisjoint(words)
    return bool(is_unexplained or is_tool)


def is_headless(wording: Wording) -> bool:
    """Whether it is the end of a sentence, without what that is about: `could not be saved`."""
    return wording[:1] in (("'is",), ("'was",), ("'has",), ("'does",)) or wording[1:3] == ("'not", "'be")


def has_verb(wording: Wording) -> bool:
    return any(term[0] == Kind.WORD and term[1:] in _VERBS for term in wording)


def is_success(wording: Wording) -> bool:
    return not reports_failure(wording) and bool(SUCCESS.search(" ".join(words_of(wording))))


def is_vague(wording: Wording) -> bool:
    """Whether it says that something failed, as `Connection attempt has failed` does, and not how."""
    unnamed = tuple(term for term in wording if term[0] != Kind.NAME)
    return (weight(unnamed) < SPECIFIC_WEIGHT and not _says_how(wording)) or is_failed_step(wording)


def _says_how(wording: Wording) -> bool:
    words = " ".join(words_of(wording))
    has_term = any(term[1:] in _HOW or term[0] in (Kind.CODE, Kind.EXCEPTION) for term in wording)
    return has_term or bool(SYMPTOM.search(words)) or " is not " in words


def banner_name(wording: Wording) -> str | None:
    """For a message that tells nothing: the HTTP status or the banner that it is, however that was put."""
    if weight(wording):
        return None
    statuses = (_STATUS_PHRASES.get(term) for term in wording)
    found = BANNER.search(" ".join(words_of(wording)))
    return next(filter(None, statuses), found[0].replace("time out", "timeout") if found else None)


def reports_failure(wording: Iterable[str]) -> bool:
    return any(map(_is_failure, wording))


@lru_cache(maxsize=50_000)
def _is_failure(term: str) -> bool:
    is_status = _HTTP_OR_EXIT_STATUS.fullmatch(term) or is_result(term)
    return term[0] in (Kind.CODE, Kind.EXCEPTION) or term[1:] in FAILURE or bool(is_status)


def is_result(term: str) -> bool:
    """Whether it is one of Windows' codes that say how something failed, such as `access denied`, and not what."""
    return bool(_RESULT.fullmatch(term) and weight((term,)))


def is_statement(wording: Wording) -> bool:
    """Whether it tells of a failure or is a sentence. Not so a product's name, a command or a label with its value."""
    return reports_failure(wording) or any(term[1:] in FILLER for term in wording) or is_unspaced(wording)


def is_unspaced(wording: Iterable[str]) -> bool:
    return bool(_UNSPACED.search("".join(wording)))


def essence(tokens: Sequence[Token]) -> Sequence[Token]:
    """Without the empty words before the message, such as `Uncaught error:`, and the advice after it."""
    kept = _without_afterthoughts(tokens)[:_MAX_TERMS]
    start = 0
    for place, token in enumerate(kept[:-1]):
        if token.kind in ENDS or kept[place + 1].kind == Kind.EXCEPTION or _ends_banner(kept, place):
            lead, rest = wording_of(kept[start : place + 1]), wording_of(kept[place + 1 :])
            is_exception = kept[place + 1].kind == Kind.EXCEPTION
            if any(term[0] in (Kind.CONSTANT, Kind.CODE) for term in lead) or weight(lead) or _is_label(lead):
                break
            # An exception stays with its message, unless it only wraps another.
            if (is_exception or not any(term[0] == Kind.EXCEPTION for term in lead)) and (is_exception or weight(rest)):
                start = place + 1
    return kept[start:]


def _ends_banner(tokens: Sequence[Token], place: int) -> bool:
    """Without a mark, as people type it: `oops something went wrong and then your card has expired`."""
    last = tokens[place].text
    if last not in _BANNER_ENDS and not (last in _LIKELY_BANNER_ENDS and tokens[place + 1].text in _DETERMINERS):
        return False
    return reports_failure(wording_of(tokens[: place + 1])) and not _VERBS.isdisjoint(
        one.text for one in tokens[place:]
    )


def _is_label(lead: Wording) -> bool:
    """Such as apt's `E:` or Go's `panic:`, by which people know the message."""
    return len(lead) == 1 and lead[0][0] == Kind.WORD and lead[0][1:] not in EMPTY - {"panic"}


def _without_afterthoughts(tokens: Sequence[Token]) -> list[Token]:
    sentences: list[list[Token]] = [[]]
    for token in tokens:
        # People who type a message leave out the full stop before its advice.
        is_advice = (
            token.text in ("please", "hint") and len(sentences[-1]) > 2 and sentences[-1][-1].kind != Kind.CLAUSE_END
        )
        if is_advice or (token.text in CONSEQUENCES and _has_failed(sentences[-1])):
            sentences.append([])
        sentences[-1].append(token)
        if token.kind == Kind.SENTENCE_END:
            sentences.append([])
    sentences = [sentence for sentence in sentences if any(token.kind not in ENDS for token in sentence)]
    if len(sentences) == 1:
        return sentences[0]
    # The cause goes before a banner above it.
    first = next((at for at, sentence in enumerate(sentences) if weight(wording_of(sentence))), 0)
    if first and (_is_advice(sentences[first]) or weight(wording_of(sentences[first])) < 2):
        first = 0
    kept: list[Token] = []
    count, is_open = 0, True
    for sentence in sentences[first:]:
        wording = wording_of(sentence)
        adds_to_it = _adds_to(wording_of(kept), wording)
        is_open = not kept or (is_open and adds_to_it and not _is_advice(sentence) and count < _MAX_SENTENCES)
        if is_open or (has_code(wording) and not has_code(wording_of(kept))):
            kept += sentence
            count += bool(weight(wording))
    return kept


def _adds_to(message: Wording, sentence: Wording) -> bool:
    """Whether the next sentence is needed to tell the fault."""
    if not (telling := weight(message)):
        return True
    if message[0][0] == Kind.EXCEPTION and (is_vague(sentence) or not weight(sentence)):
        return False
    is_numbered = any(term[0] == Kind.CONSTANT and term[1:].isdigit() for term in sentence[:2])
    if is_numbered and telling <= SPECIFIC_WEIGHT < weight(sentence):  # a number and what it means
        return True
    names_function = any(term[0] == Kind.CONSTANT and term[1:3] in ("-[", "+[") for term in sentence)
    if names_function and telling <= SPECIFIC_WEIGHT + 1 and reports_failure(sentence):  # a check says who failed it
        return True
    says_more = not is_vague(sentence) or (is_vague(message) and weight(sentence) > 1)
    return telling < 2 or (telling <= SPECIFIC_WEIGHT and reports_failure(sentence) and says_more)


def _has_failed(sentence: Sequence[Token]) -> bool:
    """Whether a clause has just ended that told of a failure, in more than a banner's words."""
    wording = wording_of(sentence) if sentence and sentence[-1].kind == Kind.CLAUSE_END else ()
    return reports_failure(wording) and weight(wording) > 1


def _is_advice(sentence: Sequence[Token]) -> bool:
    opening = " ".join(token.text for token in sentence[:3])
    return (sentence[0].text in ADVICE or opening.startswith(_ADVICE_OPENINGS)) and not has_code(wording_of(sentence))


def has_code(wording: Iterable[str]) -> bool:
    return any(term[0] == Kind.CODE for term in wording)
