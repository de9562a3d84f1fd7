"""Nothing non-commercial or unlicensed may reach `open`, by way of a teacher either."""

import gzip
import json
import sys
import zlib
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
import torch
from torch import nn

from research.recipes import bundled, data, taught
from research.recipes.lay import tickets
from ticketseg.model.catalog import describe

FREE = {"stackoverflow", "askubuntu-posts", "jira-titanium"}
OTHERS = {"askubuntu", "github-issues", "jira-apache", "redash-forum", "firefox-support", "customer-care", "loghub"}
TEXTS = (
    "When I open the window a second time it is empty, but the first time is fine. " * 2,
    'When I save the file it says "The disk is full" and then the program closes. ' * 2,
)


class NoEncoder(nn.Module):
    """In place of what would be fetched from the hub."""

    def __init__(self, *_):
        super().__init__()

    def __bool__(self):
        return False

    def words(self):
        return ["printer"]

    def vectors(self, words):
        return torch.zeros(len(words), 8)


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """The recipe as it is, on a few texts and for two steps a stage."""
    (tmp_path / "model-labelled").mkdir()
    for name in FREE | OTHERS:
        (tmp_path / "data" / name).mkdir(parents=True)
        shared = {"title": "The window is empty", "answers": [{"body": TEXTS[0]}], "format": "markdown"}
        rows = [{"id": n + 1, "body": TEXTS[n % 2], **shared} for n in range(3)]
        (tmp_path / "data" / name / "texts.jsonl.gz").write_bytes(
            gzip.compress("\n".join(map(json.dumps, rows)).encode())
        )
        label = {"id": f"{name}/1", "crc32": zlib.crc32(TEXTS[0].encode()), "spans": []}
        (tmp_path / "model-labelled" / f"{name}.jsonl").write_text(json.dumps(label))
    (tmp_path / "invented").symlink_to(Path(data.__file__).with_name("invented"))
    monkeypatch.setattr(data, "_HERE", tmp_path)

    class Few(Random):
        def sample(self, population, k):
            return population[:k]

    def fewer(make):
        return lambda labelled, customers, _count, seed=0: make(labelled, customers, 20, seed)

    fit, vectors, technical = bundled.fit, bundled.train_vectors, data.invented()[::10]
    for name in ("lay_tickets", "reports", "forms", "frames"):
        monkeypatch.setattr(bundled, name, fewer(getattr(tickets, name)))
    monkeypatch.setattr(bundled, "invented", lambda: technical)
    monkeypatch.setattr(bundled, "fit", lambda t, s, plan, **rest: fit(t, s, replace(plan, steps=2), **rest))
    monkeypatch.setattr(bundled, "train_vectors", lambda texts, **rest: vectors(texts[:20], **rest | {"width": 8}))
    monkeypatch.setattr(bundled, "calibrate", lambda *_: None)
    monkeypatch.setattr(taught, "_SURE", 0)
    for module in (bundled, taught):
        monkeypatch.setattr(module, "Random", Few)
    for name in ("Encoder", "PretrainedWords"):
        monkeypatch.setattr(bundled, name, NoEncoder)
    return bundled.Folders(tmp_path / "data", tmp_path, tmp_path / "out")


def test_the_recipe_of_open_reads_only_free_corpora_and_no_bundled_model(folders):
    opened, listening = [], [True]
    sys.addaudithook(lambda event, values: listening and event == "open" and opened.append(Path(str(values[0]))))
    try:
        bundled.build_open(folders)
    finally:
        listening.clear()
    assert {path.parent.name for path in opened if path.is_relative_to(folders.data)} == FREE
    assert {path.stem for path in opened if path.parent.name == "model-labelled"} == FREE
    assert [path for path in opened if "weights" in path.parts] == []
    assert describe(folders.out).terms == describe("open").terms == bundled.COMMERCIAL
