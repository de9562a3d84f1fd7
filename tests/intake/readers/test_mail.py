"""E-mail: threads, quotes, encodings and attachments."""

import pytest

from support.helpdesks import HTML, SUBJECT, TEXT, TRACE, from_file, mail, mbox
from ticketseg.schemas.updates import Skip

QUOTED = "\n".join(f"> {line}" for line in TRACE.split("\n"))
OUTLOOK = f"From: Kim\nSent: Thursday, 5 March 2026 10:00\nTo: Help\n\n{TRACE}"
REPLY = {"Message_ID": "<8@example.com>", "References": "<7@example.com>", "Subject": f"AW: Re: {SUBJECT}"}


def quotes(update):
    return [update.body.text[start:end].strip() for start, end in update.body.quotes]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_a_thread_is_one_ticket(tmp_path, line_end):
    thread = mbox(mail(), mail("Yes.\n>From here on", **REPLY))
    first, reply = from_file(tmp_path, "a.mbox", thread.replace(b"\n", line_end))
    assert (first.part_id, reply.part_id, reply.ticket_id) == ("description", "8@example.com", first.ticket_id)
    assert (reply.subject.text, reply.body.text) == (SUBJECT, "Yes.\nFrom here on")


@pytest.mark.parametrize(
    ("body", "subtype", "expected"),
    [
        (f"Still so.\n\nKim wrote:\n{QUOTED}\n\nOSError: new", "plain", [QUOTED]),
        (f"Still so.\n\n{OUTLOOK}", "plain", [OUTLOOK]),
        (f'<p>Still so.</p><blockquote type="cite">{HTML}</blockquote><p>Bye</p>', "html", [TEXT]),
        (f">>> run()\n{TRACE}", "plain", []),
        ("See:\n---------- Forwarded message ---------\nFrom: A\nDate: today\n\nOSError", "plain", []),
    ],
    ids=range(5),
)
def test_only_a_reply_has_quotes(tmp_path, body, subtype, expected):
    assert quotes(from_file(tmp_path, "a.eml", bytes(mail(body, subtype, **REPLY)))[0]) == expected
    assert quotes(from_file(tmp_path, "a.eml", bytes(mail(body, subtype)))[0]) == []


def test_one_alternative_is_read_and_text_attachments_become_parts(tmp_path):
    message = mail()
    message.add_alternative(HTML, subtype="html")
    message.add_attachment(TRACE.encode(), maintype="application", subtype="octet-stream", filename="größe.log")
    message.add_attachment(b"\x89PNG", maintype="image", subtype="png", filename="a.png")
    message.add_attachment(mail("Inner"))
    body, log, image, inner = from_file(tmp_path, "a.eml", bytes(message))
    assert (body.body.text, log.body.text, type(image), inner.body.text) == (TEXT, TRACE, Skip, "Inner")
    assert log.part_id == "description/1/größe.log"


def test_charsets_and_flowed_lines(tmp_path):
    raw = (
        b"Subject: =?iso-8859-1?q?Gr=F6=DFe?=\r\n und \xc3\xa9\r\nDate: never\r\n"
        b"Content-Type: text/plain; charset=iso-8859-1; format=flowed\r\n\r\n"
        b"Die Gr\xf6\xdfe \r\nstimmt\r\n   at a.b\r\n> old \r\n> line\r\n"
    )
    (update,) = from_file(tmp_path, "a.eml", raw)
    assert (update.subject.text, update.body.text) == ("Größe und é", "Die Größe stimmt\n  at a.b\n> old line")


def test_a_space_after_the_transfer_encoding(tmp_path):
    raw = bytes(mail("Größe")).replace(b"quoted-printable", b"quoted-printable ")
    assert from_file(tmp_path, "a.eml", raw)[0].body.text == "Größe"


@pytest.mark.parametrize("name", ["a.mbox", "Inbox"])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_thunderbirds_mbox(tmp_path, name, line_end):
    messages = (
        bytes(mail("a")) + b"From \nError: here on\n",
        bytes(mail("gone", Message_ID="<8@example.com>", X_Mozilla_Status="0009")),
        bytes(mail("b", Message_ID="<9@example.com>", X_Mozilla_Status="0001")),
    )
    content = b"".join(b"From \n" + message + b"\n" for message in messages).replace(b"\n", line_end)
    first, deleted, second = from_file(tmp_path, name, content)
    assert (first.body.text, type(deleted)) == ("a\nFrom \nError: here on", Skip)
    assert (second.ticket_id, second.body.text) == ("9@example.com", "b")


REPORT = """Reporting-MTA: dns; mx.example

Final-Recipient: rfc822; kim@example.com
Diagnostic-Code: smtp; 550 5.1.1 Recipient address rejected:
    User unknown"""


def test_a_bounce_keeps_its_report_and_the_number_of_what_it_returns(tmp_path):
    raw = (
        "Subject: Undelivered\nContent-Type: multipart/report; boundary=b\n\n--b\n\nSorry\n"
        f"--b\nContent-Type: message/delivery-status\n\n{REPORT}\n"
        "--b\nContent-Type: message/rfc822\n\nSubject: Hi\n\nReturned\n"
        "--b\nContent-Type: message/rfc822\n\nSubject: Only headers\n\n--b--\n"
    )
    *updates, empty = from_file(tmp_path, "a.eml", raw.replace("\n", "\r\n").encode())
    assert {update.part_id: update.body.text for update in updates} == {
        "description": "Sorry",
        "description/1/attachment": REPORT,
        "description/3/attachment": "Returned",
    }
    assert isinstance(empty, Skip)


KIM = "Kim Lee <kim@example.com>"


@pytest.mark.parametrize(
    "block",
    [
        f"Fra: {KIM}\nSendt: 5. marts 2026 10:00\nTil: Support\nEmne: Import",
        "Från: Kim Lee\nSkickat: den 5 mars 2026 10:00\nTill: Support\nÄmne: Import",
        f"Lähettäjä: {KIM}\nLähetetty: torstai 5. maaliskuuta 2026 10.00\nVastaanottaja: Tuki\nAihe: Tuonti",
        "Feladó: Kim [mailto:kim@example.com]\nKüldve: 2026. 03. 05. 10:00\nCímzett: help@example.com\nTárgy: RE: x",
        f"보낸 사람: {KIM}\n보낸 날짜: 2026년 3월 5일 목요일 오전 10:00\n받는 사람: 지원팀\n제목: 오류",
        f"*Kimden:* {KIM}\n*Gönderildi:* 5 Mart 2026 Perşembe 10:00\n*Kime:* Destek\n*Konu:* Hata",
        f"De : {KIM}\n\nEnvoyé : jeudi 5 mars 2026 10:00\n\nÀ : Support",
        "-----Αρχικό μήνυμα-----\nΑπό: Kim\nΣτάλθηκε: 5 Μαρτίου 2026 10:00\nΠρος: Help",
        f"{'_' * 32}\nNo: {KIM}\nNosūtīts: 05.03.2026 10:00\nKam: Atbalsts",
    ],
)
def test_outlooks_header_block_in_any_language(tmp_path, block):
    reply = mail(f"Still so.\nTel: 555\n{block}\n\n{TRACE}", **REPLY)
    assert quotes(from_file(tmp_path, "a.eml", bytes(reply))[0]) == [f"{block}\n\n{TRACE}"]


@pytest.mark.parametrize(
    "block",
    [
        "User: kim@example.com\nTime: 5 March 2026 10:00\nHost: db1\nError: timeout",
        "Name: Kim Lee\nDate: 5 March 2026 10:00\nOS: Linux\nBrowser: Firefox",
        f"Reporter: {KIM}\nCreated: 2026-03-05 10:00\nAssignee: Sam <sam@example.com>\nPriority: High",
        "From: 2026-03-01 10:00\nTo: 2026-03-05 10:00\nHost: db",
        "From: Berlin\nTo: Paris\nDate: 5 March 2026 10:00",
        "From: warehouse A\nDate: 05.03.2026\nQuantity: 4",
        f"---------- Videresendt meddelelse ---------\nFra: {KIM}\nDato: 5. mar. 2026 kl. 10.00\nEmne: x",
    ],
)
def test_a_list_of_keys_and_values_or_a_forwarded_message_is_no_quote(tmp_path, block):
    assert quotes(from_file(tmp_path, "a.eml", bytes(mail(f"See:\n\n{block}\n\n{TRACE}", **REPLY)))[0]) == []
