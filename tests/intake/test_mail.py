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
