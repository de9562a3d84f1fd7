import gzip
import json

import pytest

from ticketseg.model.training.datasets import read_examples
from ticketseg.schemas.updates import Refusal

TEXT = "😀 Run ls -l\r\nnow"
MARK = {"start": 6, "end": 11, "text": "ls -l", "labels": ["code"]}
CSV = 'TicketId,Text,Label\r\n7,😀 Run ,O\r\n7,ls -l,Command / Code\r\n7,"\r\nnow",O\r\n'
SKIPPED = {"was_cancelled": True, "result": []}
FORMS = {
    "ours": json.dumps({"id": "7", "text": TEXT, "spans": [{"start": 6, "end": 11, "label": "code"}]}),
    "doccano": json.dumps({"id": 7, "text": TEXT, "label": [[6, 11, "Code"]], "Comments": []}),
    "doccano with relations": json.dumps(
        {"id": 7, "text": TEXT, "entities": [{"id": 1, "label": "code", "start_offset": 6, "end_offset": 11}]}
    ),
    "label studio": json.dumps(
        [{"id": 7, "data": {"text": TEXT}, "annotations": [{"result": [{"type": "labels", "value": MARK}]}, SKIPPED]}],
        indent=2,
    ),
    "label studio, short": json.dumps([{"id": 7, "text": TEXT, "annotation_id": 1, "label": [MARK]}]),
    "the paper's": CSV,
    "from a spreadsheet": "\ufeffLabels;;\r\n" + CSV.replace(",", ";").replace("TicketId", "ticket id") + ";;\r\n",
}


def read(tmp_path, content, name="labels"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_examples(tmp_path / name))


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_example(tmp_path, form):
    [example] = read(tmp_path, FORMS[form])
    assert (example.id, example.text, example.spans) == ("7", TEXT, ((6, 11, "code"),))
    assert read(tmp_path, gzip.compress(FORMS[form].encode()), "labels.gz") == [example]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('{"text": "abcdef", "label": [[0, 4, "code"], [3, 5, "error"]]}', "0-4 and 3-5 overlap"),
        ('{"text": "abcdef", "label": [[2, 7, "code"]]}', "outside the text"),
        ('{"text": "abcdef", "label": [[-1, 2, "code"]]}', "outside the text"),
        ('{"text": "abcdef", "label": [[0, 2, "PERSON"]]}', "unknown label 'PERSON'"),
        ('{"text": "abcdef", "label": [[0.5, 2, "code"]]}', "whole numbers"),
        ('{"text": "😀abcdef", "label": [{"start": 2, "end": 4, "text": "ab", "labels": ["code"]}]}', "code points"),
        ('{"data": {"text": "abcdef"}, "annotations": []}', "not been annotated"),
        ('{"text": "abcdef"}', "not a labelled ticket"),
        ('{"text": "abcdef", "label": [[0, 2', "not valid JSON"),
    ],
)
def test_a_bad_label_is_refused_with_its_line(tmp_path, line, reason):
    first, refusal, last = read(tmp_path, f"{FORMS['ours']}\n\n{line}\n{FORMS['ours']}\n")
    assert first == last
    assert "labels line 3" in refusal.position
    assert reason in refusal.reason


def test_a_bad_row_is_refused_with_its_line(tmp_path):
    refusals = [item for item in read(tmp_path, f"{CSV}8,x,Name\r\n9\r\n") if isinstance(item, Refusal)]
    assert [(refusal.position[-6:], refusal.reason[:13]) for refusal in refusals] == [
        ("line 6", "unknown label"),
        ("line 7", "the row has t"),
    ]


@pytest.mark.parametrize(("content", "reason"), [(CSV.encode("utf-16"), "UTF-8"), ("a,b\n1,2\n", "TicketId")])
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(tmp_path, content, reason):
    [refusal] = read(tmp_path, content)
    assert reason in refusal.reason
