"""What a message holds besides its matter: greetings, a signature, and the messages that it quotes."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from ...intake.markup.quotes import find_quotes
from ...schemas.spans import Label, Range, Span

_MAX_SIGNATURE_CHARS = 2500
_MAX_COURTESY_CHARS = 100
_MAX_POINTER_CHARS = 50
_MIN_OWN_CHARS = 80

_THANKS = (
    r"(?:many |and )?(?:thanks?(?: you)?|thx|tia|cheers|danke(?: schön)?|vielen dank|merci|(?:muchas )?gracias|grazie"
    r"|obrigad[oa]|(?:alvast )?bedankt)"
)
_FAREWELL = (
    r"(?:(?:with |thanks(?: and| &|,)? |best |kind |kindest |warm |many )*(?:regards|rgds|wishes)|best|br|all the best"
    r"|(?:yours )?(?:sincerely|faithfully|truly)|(?:mit )?(?:freundliche|viele|beste|liebe)n? gr(?:ü|ue)(?:ß|ss)en?"
    r"|gru(?:ß|ss)|mfg|(?:bien )?cordialement|(?:un )?saludos?(?: cordiales)?|atentamente|(?:cordiali )?saluti"
    r"|atenciosamente|met vriendelijke groet(?:en)?|pozdrawiam|mvh|с уважением)"
)
_GREETING = (
    r"(?:hi|hello|hey|dear|greetings|good (?:morning|afternoon|evening|day)|hallo|guten (?:tag|morgen)|sehr geehrter?"
    r"|bonjour|salut|hola|buenos días|buenas tardes|buongiorno|salve|olá|hej|dzień dobry|здравствуйте)"
)
_COURTESY = re.compile(
    rf"(?i)(?:{_GREETING}(?: (?:there|all|team|guys|folks|everyone|again|support|list|and|und"
    r"|(?-i:[@A-Z][\w.-]*+))){0,4}"
    rf"|{_FAREWELL}(?:, ?(?-i:[A-Z])\w+)?"
    rf"|{_THANKS}(?: (?:very much|so much|a lot|again|in advance|all|d'avance|im voraus|mille"
    r"|(?:de|pour) votre aide|für (?:ihre|eure|die) hilfe|por (?:su|tu|la) ayuda))*"
    r"(?: for (?:your |the |any |all )*(?:\w+ )?(?:help|time|reply|response|answer|support|patience|attention"
    r"|assistance|reaching out|contacting \w+|getting (?:back to \w+|in touch)))?"
    r"(?: in advance)?(?:,? ?(?-i:[@A-Z])\w+)?"
    r"|any (?:help|advice|pointers?)(?: \w+){0,5} appreciated|(?:i )?hope (?:this|that|it) helps"
    r"|(?:i )?hope you are (?:doing )?well|have a (?:nice|great|good) \w+"
    r"|(?:please )?let (?:me|us) know if you (?:have|need) (?:any|more|further).*|no response)[\W_]*"
)
_POINTER = re.compile(
    r"(?i)(?:(?:well|basically|pretty much|just|yes|yep|hi),? )?(?:"
    r"(?:as |like |what |(?:see|read|per|as per|as in|same as|as (?:stated|said|described) in) )?(?:the |my )?"
    r"(?:title|subject|summary|heading|topic)(?: line)?(?: (?:pretty much |basically )?"
    r"(?:says|states|suggests|sums|explains|is self.explanatory)(?: it)?(?: all| up| everything)?)?(?: really)?"
    r"|(?:please )?see (?:the |my )?(?:above|below|attached|attachment|screenshot|image|picture)s?(?: \w+)?"
    r"|as above|(?:siehe|s\.) (?:betreff|titel|oben|anhang)|(?:voir|tout est dans) le titre"
    r"|(?:from|sent|date|to|cc): .*|me too|ditto|bump|\+1|same (?:\w+ )?(?:here|for (?:me|us))(?: too)?"
    r"|(?:i|we)(?:'m|'re| am| are)? (?:also )?(?:have|having|get|getting|see|seeing|facing) "
    r"(?:the (?:exact )?same(?: issue| problem| error| thing)?|this(?: issue| problem| error)?(?= too| as well))"
    r"(?: here| too| as well)?|any (?:updates?|news|progress)(?: on this(?: issue)?)?)[\W_]*"
)
_TROUBLE = r"(?:crash|freez|froze|hang|hung|error|fail|problem|issue|timeout|lockout|warning|complain|happen|occur)\w*+"
_ALL_CLEAR = re.compile(
    rf"(?i)(?:\bno|\bnot|n['’]t)(?: (?:more|longer|further|had|seen|the|an?|any|that|this))* {_TROUBLE}"
    r"(?: \w+)? (?:since|again|any ?more|so far|now|today|all \w+)\b"
    rf"|\bno (?:more|longer) {_TROUBLE}"
    rf"|\b{_TROUBLE}(?: is| are| has| have|['’]s)?(?: now| all)? (?:gone|went away|stopped|disappeared)\b"
)
_RESERVATION = re.compile(r"(?i)\b(?:but|still|however|instead|except|although|though)\b")
_SIGNATURE = re.compile(
    rf"(?im)^ ?(?:-- ?$|{_FAREWELL}[ ,.!]*$|sent (?:from|with) (?:my|mail|outlook|yahoo)\b|get outlook for"
    r"|von meinem \w+ gesendet|(?:this|the information (?:contained )?in this) (?:e-?mail|message|communication)\b"
    r"[^\n]{0,150}\b(?:confidential|privileged|intended)|confidentiality notice|to unsubscribe\b"
    rf"|{_THANKS}(?: in advance| again| a lot| mille)?[ ,.!]*"
    r"\n\s{0,3}(?-i:[A-ZÀ-Þ][\w.'-]*+(?: [A-ZÀ-Þ][\w.'-]*+){0,2})[ \r]*$)"
)
_AFTERTHOUGHT = re.compile(r"(?im)^\W{0,3}(?:p\.? ?s\b|edit\b|update\b|btw\b|-+ ?forwarded|begin forwarded)|\?\s*$")
_ATTRIBUTION = re.compile(
    r"(?im)^((?:(?:On|Am|Le|El|Op|Il) [^\n]{5,200}\n)?[^\n]{0,200}"
    r"\b(?:wrote|writes|a écrit|schrieb|escribió|schreef|scritto)\b[^\n:]{0,80}:)\s*+\Z"
)
# Each starts with a known character, which lets the search skip all others.
_QUOTING_LINE = re.compile(r"\n ?(?:>|-----|_{20})")
_ADDRESS = re.compile(r"@(?<=\w@)[\w-]++\.\w")
_ARTIFACTS = (Label.CODE, Label.OUTPUT, Label.ERROR, Label.FILE_CONTENT)


def is_courtesy(sentence: str) -> bool:
    return len(sentence) <= _MAX_COURTESY_CHARS and bool(_COURTESY.fullmatch(sentence))


def is_pointer(sentence: str) -> bool:
    """Such as "Title says it all", "Same here" or a line of a mail's header, whose matter stands elsewhere."""
    return len(sentence) <= _MAX_POINTER_CHARS and bool(_POINTER.fullmatch(sentence))


def is_all_clear(sentence: str) -> bool:
    """Such as "No crashes since", which has all the words of a symptom."""
    return bool(_ALL_CLEAR.search(sentence)) and not _RESERVATION.search(sentence)


def find_boilerplate(text: str, spans: Sequence[Span], quotes: Sequence[Range], *, is_first: bool) -> list[Range]:
    """The quotes and the signature, in order. `quotes` are those that were found when the part came in."""
    if not quotes and (_QUOTING_LINE.search(f"\n{text}") or _ADDRESS.search(text)):
        quotes = _unmarked_quotes(text, spans, is_first=is_first)
    quotes = [(_attribution_start(text, start), end) for start, end in quotes]
    end = quotes[-1][0] if quotes and not text[quotes[-1][1] :].strip() else len(text)
    start = max([0, *(stop for _, stop in quotes if stop <= end)])
    signature = _signature_start(text, spans, start, end)
    return sorted([*quotes, (signature, end)]) if signature else quotes


def _unmarked_quotes(text: str, spans: Sequence[Span], *, is_first: bool) -> list[Range]:
    """People also mark a pasted error with `>`, and a first message may have no matter but what it quotes."""
    found = find_quotes(text, ())
    is_answer = not is_first or len(found) > 1 or any("?" in text[start:end] for start, end in found)
    artifacts = [span.start for span in spans if span.label in _ARTIFACTS]
    quotes = [
        (start, end)
        for start, end in found
        if not text[start : start + 2].lstrip().startswith(">")
        or _attribution_start(text, start) < start
        or (is_answer and bisect_left(artifacts, start) == bisect_left(artifacts, end))
    ]
    if is_first and quotes:
        own_end = _attribution_start(text, quotes[0][0])
        own = (_signature_start(text, spans, 0, own_end) or own_end) + len(text) - quotes[0][0]
        own -= sum(end - start for start, end in quotes)
        return quotes if own >= _MIN_OWN_CHARS else []
    return quotes


def _attribution_start(text: str, quote_start: int) -> int:
    """Of "On Monday, Ana wrote:" above a quote, or else the quote's own."""
    is_led_into = text[max(0, quote_start - 8) : quote_start].rstrip().endswith(":")
    found = is_led_into and _ATTRIBUTION.search(text, max(0, quote_start - 300), quote_start)
    return found.start(1) if found else quote_start


def _signature_start(text: str, spans: Sequence[Span], start: int, end: int) -> int | None:
    """A closing formula opens a signature only if nothing of substance follows it."""
    start = max(start, end - _MAX_SIGNATURE_CHARS, 1)
    substance = (span.end for span in spans if span.label in _ARTIFACTS and start < span.end <= end)
    start = max(substance, default=start)
    while found := _SIGNATURE.search(text, start, end):
        if not _AFTERTHOUGHT.search(text, found.end(), end):
            return found.start()
        start = found.end()
    return None
