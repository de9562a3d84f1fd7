"""How each bundled model is made. A stage keeps its result in the work folder, so an interrupted build goes on."""

import sys
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
import torch
from safetensors.torch import load_file, save

from ticketseg.model.folders import save_tagger
from ticketseg.model.network.encoder import Encoder, EncoderConfig
from ticketseg.model.network.network import Network, NetworkConfig
from ticketseg.model.segmenter import Segmenter
from ticketseg.model.tagger import Tagger
from ticketseg.model.text.vocabulary import Vocabulary
from ticketseg.model.training.calibration import calibrate, hold_out
from ticketseg.model.training.examples import Example
from ticketseg.model.training.loop import Schedule, Source, fit
from ticketseg.model.training.vectors import train_vectors

from .data import (
    ALL_CORPORA,
    FREE_CORPORA,
    corpus,
    invented,
    invented_for_customers,
    mail_frames,
    mails,
    model_labelled,
    paper_examples,
    with_forms_as_prose,
)
from .lay.tickets import forms, lay_tickets, reports
from .taught import COUNTS, taught, taught_by

NON_COMMERCIAL = "CC BY-NC-SA 4.0 (non-commercial use only)"
COMMERCIAL = "CC BY-SA 4.0 (commercial use allowed)"
# Steps of 1, 3 and 9 see nearly twice as far as 1, 2 and 4, at the same cost.
_OPEN = NetworkConfig(token_dilations=(1, 3, 9), line_distances=(1, 3, 9), phrases=True, unglues=True)
_OPEN_TAUGHT = {"stackoverflow": 8000, "askubuntu-posts": 1000, "jira-titanium": 3000}


@dataclass(frozen=True, slots=True)
class Folders:
    data: Path
    work: Path
    out: Path


def build_fast(folders: Folders) -> None:
    """The first network, trained further with what the bundled `accurate` labels."""
    paper, paper_held_out = hold_out(paper_examples(folders.data), 10)
    labelled, labelled_held_out = hold_out(model_labelled(folders.data, ALL_CORPORA), 30)
    first = _first_network(folders)
    tagger, student = deepcopy(first), Segmenter(deepcopy(first), "student", first.device)
    by_teacher = [example for name in COUNTS for example in taught(folders.data, folders.work, student, name)]
    sources = [
        Source(paper, 0.25, augmented=0.3),
        Source(with_forms_as_prose(labelled), 0.3),
        Source(with_forms_as_prose(by_teacher), 0.22, augmented=0.3),
        Source(invented(), 0.16),
        Source(mails(), 0.07, augmented=0.2),
    ]
    _fit(tagger, sources, Schedule(steps=4000, learning_rate=2e-3, seed=3), folders.work / "fast-taught.safetensors")
    # Halfway between the two, the weights keep what either has learnt.
    with torch.no_grad():
        for after, before in zip(tagger.networks[0].parameters(), first.networks[0].parameters(), strict=True):
            after.lerp_(before, 0.5)
    calibrate(tagger, paper_held_out + labelled_held_out[:60])
    save_tagger(tagger, folders.out, name="fast", terms=NON_COMMERCIAL)


def _first_network(folders: Folders) -> Tagger:
    paper, paper_held_out = hold_out(paper_examples(folders.data), 10)
    labelled, labelled_held_out = hold_out(model_labelled(folders.data, ALL_CORPORA), 30)
    tagger = _untrained(folders.work / "all-vectors.safetensors", lambda: _all_texts(folders.data), seed=0)
    sources = [Source(paper, 0.27, augmented=0.3), Source(labelled, 0.46), Source(invented(), 0.27)]
    _fit(tagger, sources, Schedule(steps=4000), folders.work / "fast.safetensors")
    # Last, the prose that looks most like an artifact: signatures, mail headers and issue templates.
    sources = [
        Source(paper, 0.27, augmented=0.3),
        Source(with_forms_as_prose(labelled), 0.42),
        Source(invented(), 0.17),
        Source(mails(), 0.14, augmented=0.2),
    ]
    _fit(tagger, sources, Schedule(steps=700, learning_rate=1e-3, seed=2), folders.work / "fast-prose.safetensors")
    calibrate(tagger, paper_held_out + labelled_held_out)
    return tagger


def build_open(folders: Folders) -> None:
    """Reads neither the paper's data nor a corpus without a stated licence, and so has a teacher of its own."""
    labelled, held_out = hold_out(model_labelled(folders.data, FREE_CORPORA), 20)
    customers, customers_held_out = hold_out(invented_for_customers(), 10)
    held_out += customers_held_out
    sources = _open_sources(labelled, invented(), customers)
    members: list[Tagger] = []
    for seed in range(3):
        member = _untrained(folders.work / "open-vectors.safetensors", lambda: _free_texts(folders.data), seed, _OPEN)
        schedule = Schedule(steps=2400, texts_per_step=24, seed=seed)
        _fit(member, sources, schedule, folders.work / f"open-{seed}.safetensors")
        members.append(member)
    tagger = members[0]
    together = Tagger(tagger.vocabulary, [member.networks[0] for member in members])
    calibrate(together, held_out)
    teacher, student = (Segmenter(deepcopy(each), "", tagger.device) for each in (together, tagger))
    by_teacher = [
        e for name, count in _OPEN_TAUGHT.items() for e in taught_by(teacher, folders.data, student, name, count)
    ]
    sources.append(Source(by_teacher, 0.5, whole=0.1, flattened=0.04))
    sources.append(Source(forms(labelled + invented(), customers, 4000), 0.06, augmented=0.3))
    schedule = Schedule(steps=3000, texts_per_step=24, learning_rate=2e-3, seed=3)
    _fit(tagger, sources, schedule, folders.work / "open-taught.safetensors")
    calibrate(tagger, held_out)
    save_tagger(tagger, folders.out, name="open", terms=COMMERCIAL)


def _open_sources(labelled: list[Example], technical: list[Example], customers: list[Example]) -> list[Source]:
    return [
        Source(labelled, 0.4, whole=0.15, flattened=0.06),
        Source(technical, 0.2, flattened=0.1),
        Source(mails(), 0.03, augmented=0.2),
        Source(customers, 0.06, flattened=0.2),
        Source(lay_tickets(labelled + technical, customers, 40_000), 0.3, augmented=0.2, flattened=0.3),
        Source(reports(labelled + technical, customers, 1500), 0.012, augmented=0.2, whole=1),
    ]


def build_accurate(folders: Folders) -> None:
    """A second network that reads a pretrained encoder, averaged with the first."""
    paper, paper_held_out = hold_out(paper_examples(folders.data), 10)
    labelled, labelled_held_out = hold_out(model_labelled(folders.data, ALL_CORPORA), 30)
    reader = _untrained(folders.work / "all-vectors.safetensors", lambda: _all_texts(folders.data), seed=1)
    # Cheap steps first, and without the paper's data, so that the encoder has something left to learn from it.
    sources = [Source(labelled, 0.6), Source(invented(), 0.4)]
    _fit(reader, sources, Schedule(steps=900, seed=1), folders.work / "accurate-network.safetensors")

    torch.manual_seed(1)
    reader.encoder = Encoder(EncoderConfig(), NetworkConfig().token_width)
    reader.train_on(reader.device)
    sources = [Source(paper, 0.62, augmented=0.25), Source(labelled, 0.26), Source(invented(), 0.12)]
    schedule = Schedule(steps=1000, texts_per_step=4, max_chars=1500, learning_rate=8e-4, seed=1)
    _fit(reader, sources, schedule, folders.work / "accurate.safetensors")

    both = Tagger(reader.vocabulary, _first_network(folders).networks + reader.networks, reader.encoder)
    calibrate(both, paper_held_out + labelled_held_out[:60])
    save_tagger(both, folders.out, name="accurate", terms=NON_COMMERCIAL)


def _all_texts(data: Path) -> list[str]:
    random = Random(0)
    texts = [example.text[:8000] for example in paper_examples(data)] * 3
    texts += [marked.text[:4000] for marked in corpus(data, "askubuntu-posts")]
    counts = {"stackoverflow": 18_913, "github-issues": 8000, "jira-titanium": 4000, "jira-apache": 6000}
    for name, count in (counts | {"redash-forum": 8000}).items():
        texts += [marked.text[:2500] for marked in random.sample(corpus(data, name), count)]
    random.shuffle(texts)
    return texts


def _free_texts(data: Path) -> list[str]:
    random = Random(0)
    texts = [example.text for example in invented() + invented_for_customers()] * 3
    texts += [example.text for example in lay_tickets(invented(), invented_for_customers(), 10_000, seed=1)]
    texts += [marked.text[:6000] for marked in corpus(data, "askubuntu-posts")]
    for name, count in (("stackoverflow", 14_000), ("jira-titanium", 3000)):
        texts += [marked.text[:2500] for marked in random.sample(corpus(data, name), count)]
    random.shuffle(texts)
    return texts


def _untrained(
    vectors_path: Path, texts: Callable[[], list[str]], seed: int, config: NetworkConfig | None = None
) -> Tagger:
    if not vectors_path.exists():
        print("training fastText vectors", file=sys.stderr)
        vocabulary, vectors = train_vectors(texts(), width=96, epochs=4)
        vectors_path.write_bytes(
            save({"hashes": torch.as_tensor(vocabulary.hashes.view(np.int64)), "vectors": vectors})
        )
    stored = load_file(vectors_path)
    torch.manual_seed(seed)
    network = Network(config or NetworkConfig(), stored["vectors"])
    return Tagger(Vocabulary(stored["hashes"].numpy().view(np.uint64)), [network])


def _fit(tagger: Tagger, sources: Sequence[Source], schedule: Schedule, checkpoint: Path) -> None:
    def report(done: int, steps: int, loss: float) -> None:
        if done % 50 == 0:
            print(f"{checkpoint.stem}: step {done} of {steps}, loss {loss:.2f}", file=sys.stderr)

    fit(tagger, sources, schedule, checkpoint=checkpoint, progress=report, frames=mail_frames())
