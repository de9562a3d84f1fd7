"""Charset labels mean their usual supersets, and a byte-order mark wins."""

import base64
import gzip
from urllib.parse import quote

import pytest

from support.helpdesks import FILES, TRACE, from_file, from_message, mail
from ticketseg.intake.logs.files import read_log
from ticketseg.intake.options import ReadOptions
from ticketseg.schemas.updates import Refusal

LABELS = [
    ("windows-874", "cp874", "ข้อผิดพลาด€"),
    ("iso-8859-8-i", "iso8859-8", "שגיאה"),
    ("gb2312", "gb18030", "朱镕基㐀€"),
    ("ks_c_5601-1987", "cp949", "똠방각하"),
    ("iso-8859-1", "cp1252", "“5€”"),
    ("Shift_JIS", "cp932", "①髙橋"),
    ("iso-2022-jp", "iso2022_jp_ext", "ｴﾗｰ発生"),
    ("big5", "big5hkscs", "錯誤嘅"),
    ("cp850", "cp850", "Größe"),
    ("iso-2022-kr", "iso2022_kr", "오류"),
]


def utf_16(text, order="le"):
    return f"\ufeff{text}".encode(f"utf-16-{order}")


@pytest.mark.parametrize(("label", "codec", "text"), LABELS)
def test_a_mails_body_subject_and_file_names(tmp_path, label, codec, text):
    data = text.encode(codec)
    # Mailers cut a long header anywhere, also inside a character.
    words = " ".join(f"=?{label}?B?{base64.b64encode(piece).decode()}?=" for piece in (data[:1], data[1:]))
    part = f"--b\nContent-Type: text/plain; charset={label}\nContent-Transfer-Encoding: base64\n"
    content = f"\n{base64.b64encode(data).decode()}\n"
    raw = (
        f"Subject: é {words}\nContent-Type: multipart/mixed; boundary=b\n\n{part}{content}"
        f'{part}Content-Disposition: attachment; filename="{words}"\n{content}'
        f"{part}Content-Disposition: attachment; filename*={label}''{quote(data)}\n{content}--b--\n"
    )
    updates = from_file(tmp_path, "a.eml", raw.encode())
    assert updates[0].subject.text == f"é {text}"
    assert [(update.part_id, update.body.text) for update in updates] == [
        (part_id, text) for part_id in ("description", f"description/1/{text}", f"description/2/{text}")
    ]


@pytest.mark.parametrize(("label", "codec", "text"), LABELS)
def test_a_file_and_a_json_attachment(tmp_path, label, codec, text):
    assert from_file(tmp_path, "a.txt", text.encode(codec), encoding=label)[0].body.text == text
    attachment = {"content_type": f"text/plain; charset={label}", "data": base64.b64encode(text.encode(codec)).decode()}
    assert from_message({"ticket_id": 7, "attachments": [attachment]})[1].body.text == text


@pytest.mark.parametrize("name", [name for name in FILES if not name.endswith((".xlsx", ".gz"))])
@pytest.mark.parametrize(("order", "pack"), [("le", bytes), ("be", gzip.compress)])
def test_every_kind_of_file_in_utf_16(tmp_path, name, order, pack):
    expected = from_file(tmp_path, name, FILES[name])
    assert from_file(tmp_path, name, pack(utf_16(FILES[name].decode(), order))) == expected


def test_a_mail_saved_as_utf_16_keeps_its_old_label(tmp_path):
    (update,) = from_file(tmp_path, "a.eml", utf_16("Subject: Größe\nContent-Type: text/plain; charset=latin1\n\nMaß"))
    assert (update.subject.text, update.body.text) == ("Größe", "Maß")


def test_a_log_in_utf_16(tmp_path):
    (tmp_path / "a.log").write_bytes(utf_16("Größe\nb\n"))
    assert list(read_log(str(tmp_path / "a.log"), ReadOptions(), 100)) == ["Größe\n", "b\n"]


@pytest.mark.parametrize("subtype", ["text/plain", "application/octet-stream"])
def test_attachments_in_utf_16(tmp_path, subtype):
    message = mail()
    message.add_attachment(utf_16(TRACE, "be"), *subtype.split("/"), filename="a.log")
    assert from_file(tmp_path, "a.eml", bytes(message))[1].body.text == TRACE
    attachment = {"filename": "a.log", "content_type": subtype, "data": base64.b64encode(utf_16(TRACE)).decode()}
    assert from_message({"ticket_id": 7, "attachments": [attachment]})[1].body.text == TRACE


@pytest.mark.parametrize("encoding", ["utf-8", "windows-1252"])
def test_a_mail_that_says_ascii_and_holds_more(tmp_path, encoding):
    content = "Subject: a\nContent-Type: text/plain; charset=us-ascii\n\n“Größe”".encode(encoding)
    assert from_file(tmp_path, "a.eml", content)[0].body.text == "“Größe”"


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [("", "not valid UTF-8"), ("charset=klingon", "unknown charset"), ("charset=hex", "unknown charset")],
)
def test_bytes_that_cannot_be_read_are_refused(tmp_path, parameter, cause):
    (refusal,) = from_file(
        tmp_path, "a.eml", f"Subject: a\nContent-Type: text/plain; {parameter}\n\nö".encode("latin1")
    )
    assert cause in refusal.reason
    attachment = {"content_type": f"text/plain; {parameter}", "data": "9g=="}
    assert isinstance(from_message({"ticket_id": 7, "attachments": [attachment]})[1], Refusal)
