"""Numbers that their shape or check digits give away: cards with their security codes, IBANs and BitLocker keys."""

import re
import string
from collections.abc import Iterator

from ..finding import Finding
from ..lexicon.languages import any_of, entries

CUES = frozenset(("cvv", "cvc", "csc", "cvn", "ccv", "cv2"))

# A text's outline has `0` for each digit, `a` for each letter and a space for each separator. Searching it for a
# literal is many times quicker than searching the text for a class of characters.
_OUTLINE = bytes.maketrans(
    (string.digits + string.ascii_letters + "-.?\t\n").encode(), b"0" * 10 + b"a" * 52 + b" " * 5
)
_CARD_OUTLINE = re.compile(
    rb"0000(?<![0a_/=]0000)(?:0{9,15}+|(?: {1,3}0000){3}(?: 000(?![0a/]))?| 000000 00000?)(?![0a_])"
)
_IBAN_OUTLINE = re.compile(rb"00(?<=aa00)(?<![0_]aa00)(?:[0a]{11,30}+(?![0a])|(?: [0a]{1,24}+){1,8})")
_BITLOCKER_OUTLINE = re.compile(rb"000000(?<![0a]000000)(?: 000000){7}(?![0a])")
# Visa, Mastercard, Mir, American Express, Diners, JCB, Discover, UnionPay, RuPay, Maestro, Troy
_ISSUER = re.compile(r"(?:4|5[0-8]|2(?:2[02-9]|[3-6]|7[0-2])|35|6|8[12]|9792)\d++(?<=\d{16})|3[47]\d{13}|3[0689]\d{12}")
_OTHER_NUMBER = re.compile(
    r"(?:order|parcel|track|shipment|invoice|serial|imei|iccid|\bsim\b|ticket|case|ref|\bid\b|_id|id\W|time|bestell"
    r"|sendung|paket|auftrag|commande|colis|pedido|ordine|заказ|订单|单号|注文|주문"
    r"|customer|member|contract|transaction|licen|voucher|barcode|\bean\b)[^\d\n.,]{0,20}\Z"
)
_CARD_WORD = re.compile(
    r"card|visa|master|amex|discover|maestro|debit|credit|charge|\bpa(?:y|id)|\bcc\b|\bpan\b|\bexp|cv[vc]|kart|cart[aeã]|tarjeta"
    r"|kaart|kort|kárty|κάρτ|карт|卡|カード|카드|कार्ड|บัตร|thẻ|بطاق|כרטיס|\b[01]\d ?/ ?(?:20)?[2-4]\d\b"
)
_CODE = r"(?<![\d/.-])(\d{3,4})(?![\w/]|[.,:-]\d)"
_NAMED_CODE = re.compile(rf"c(?:vv|vc|sc|vn|cv|v2)(?<![a-z]...)2?(?![a-z])[^\d\n.,]{{0,20}}?{_CODE}", re.ASCII)
_CODE_AFTER_EXPIRY = re.compile(rf"[^\d]{{1,20}}[01]?\d ?[/|-] ?(?:20)?\d\d[\s,;|/-]{{1,4}}{_CODE}", re.ASCII)
_CODE_NAME = any_of((*entries("card"), "code", "cód", "kod", "код"))
_CODE_AFTER_NAME = re.compile(rf"(?<!error ){_CODE_NAME}[^\d\n.,*]{{0,30}}?{_CODE}", re.ASCII)
_CODE_BEFORE_NAME = re.compile(rf"{_CODE} on the back", re.ASCII)
_PART_OF_LONGER_NUMBER = re.compile(r"\d[.-]\Z|[a-z]-\Z|\b[\da-f]{4} [\da-f]{4} \Z|\b0{4}\w{3,4}:? \Z")
_SAYS_OTHERWISE = re.compile(r"error|fail|status|ending|order|invalid|wrong|field")
_REACH_CHARS = 160


def find_payment_details(text: str, lowered: str, cues: set[str]) -> Iterator[Finding]:
    for match in () if CUES.isdisjoint(cues) else _NAMED_CODE.finditer(lowered):
        if not _SAYS_OTHERWISE.search(match[0]):
            yield Finding(*match.span(1), "card")
    outline = text.encode("ascii", "replace").translate(_OUTLINE)
    if b"0000" not in outline:
        return
    for match in _CARD_OUTLINE.finditer(outline):
        if card := _card(text, lowered, *match.span()):
            yield card
            yield from _codes_beside(lowered, card)
    for match in _IBAN_OUTLINE.finditer(outline):
        yield from _iban(text, match.start() - 2, match.end())
    for match in _BITLOCKER_OUTLINE.finditer(outline):
        key = text[match.start() : match.end()]
        if key.count("-") == 7 or all(int(group) % 11 == 0 for group in re.findall("[0-9]++", key)):
            yield Finding(*match.span(), "recovery code")


def _card(text: str, lowered: str, start: int, end: int) -> Finding | None:
    from stdnum import luhn  # importing takes 40 ms, which most commands need not spend

    groups = re.findall("[0-9]++", text[start:end])
    if len(groups) == 5 and not luhn.is_valid("".join(groups)):  # the fifth group is the security code
        groups, end = groups[:4], end - 4
    number = "".join(groups)
    if text.count("\n", start, end) > 1 or not _ISSUER.fullmatch(number) or not luhn.is_valid(number):
        return None
    before, after = lowered[max(start - 60, 0) : start], lowered[end : end + 60]
    if _PART_OF_LONGER_NUMBER.search(before) or re.match(r"[.-]\d", after):
        return None
    # One in ten of all numbers has a right check digit.
    if (other := _OTHER_NUMBER.search(before)) and not _CARD_WORD.search(before, max(other.start() - 8, 0)):
        return None
    stands_out = len(groups) > 1 or (len(number) == 16 and number[0] in "45" and "0" * 8 not in number)
    is_field = len(groups) == 1 and re.search(r"[:,\[(\"-] ?\Z", before)
    return Finding(start, end, "card") if (stands_out and not is_field) or _CARD_WORD.search(before + after) else None


def _codes_beside(lowered: str, card: Finding) -> Iterator[Finding]:
    end = card.end + _REACH_CHARS
    match = _CODE_AFTER_EXPIRY.match(lowered, card.end, end) or _CODE_AFTER_NAME.search(lowered, card.end, end)
    if not match or _SAYS_OTHERWISE.search(match[0]):
        match = _CODE_BEFORE_NAME.search(lowered, card.end, end)
    if match:
        yield Finding(*match.span(1), "card")


def _iban(text: str, start: int, end: int) -> Iterator[Finding]:
    """Words may follow in the same outline, so each end of a group is tried."""
    before = text[max(start - 4, 0) : start]
    is_inside_word = before[-1:].isascii() and before[-1:].isalpha() and before != "IBAN"
    if is_inside_word or sum(map(str.isdigit, text[start:end])) < 8:
        return
    from stdnum import iban

    number = ""
    for group in re.finditer("[A-Za-z0-9]++", text[start:end]):
        number += group[0]
        if 15 <= len(number) <= 34 and iban.is_valid(number, check_country=False):
            yield Finding(start, start + group.end(), "iban")
            return
