"""How each bundled model is made. A stage keeps its result in the work folder, so an interrupted build goes on.

`open` starts from nothing, `fast` from the bundled `open`, and `accurate` from the bundled `fast`.
"""

import sys
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor

from ticketseg.model.catalog import locate
from ticketseg.model.folders import load_tagger, save_tagger
from ticketseg.model.network.encoder import Encoder, EncoderConfig
from ticketseg.model.network.network import Network, NetworkConfig
from ticketseg.model.network.phrases import PHRASE_SCORES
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
    UNLICENSED_CORPORA,
    corpus,
    invented,
    invented_for_customers,
    mail_frames,
    mails,
    model_labelled,
    paper_examples,
    plain_answers,
    plain_prose,
    plain_titles,
    unlabelled,
    with_forms_as_prose,
)
from .lay.tickets import forms, frames, lay_tickets, reports
from .pretrained import PretrainedWords
from .taught import taught_blocks, taught_phrases

NON_COMMERCIAL = "CC BY-NC-SA 4.0 (non-commercial use only)"
COMMERCIAL = "CC BY-SA 4.0 (commercial use allowed)"
# Steps of 1, 3 and 9 see nearly twice as far as 1, 2 and 4, at the same cost.
_OPEN = NetworkConfig(
    token_dilations=(1, 3, 9), line_distances=(1, 3, 9), clause_distances=(1, 2), phrases=True, unglues=True
)
_REFITTED_PIECES = 3000  # keeps `accurate` under 25 MB
_ERROR_START = -PHRASE_SCORES  # the first of the phrases' scores, which end the token head


@dataclass(frozen=True, slots=True)
class Folders:
    data: Path
    work: Path
    out: Path


@dataclass(frozen=True, slots=True)
class OpenData:
    """It has neither the paper's data nor a corpus without a stated licence."""

    sources: dict[str, Source]
    frames: list[Example]
    held_out: list[Example]


def build_open(folders: Folders) -> None:
    data = open_data(folders.data)
    words = _words(folders.work / "open-vectors.safetensors", lambda: _open_vectors(folders.data))
    tagger = _untrained(words, _OPEN, seed=0)
    schedule = Schedule(steps=3500, texts_per_step=24)
    _fit(tagger, data.sources.values(), schedule, folders.work / "open.safetensors", data.frames)
    calibrate(tagger, data.held_out)
    stages = [deepcopy(tagger)]

    texts = unlabelled(folders.data, FREE_CORPORA)
    blocks = taught_blocks(Segmenter(deepcopy(tagger), "", tagger.device), texts, 16_000)
    phrases = taught_phrases(_phrase_teacher(tagger, data, folders.work), texts, 4000)
    taught = Source(blocks, 0.13, whole=0.1, flattened=0.04), Source(phrases, 0.08, augmented=0.2)
    schedule = Schedule(steps=6500, texts_per_step=24, learning_rate=2.5e-3, seed=3)
    _fit(tagger, [*data.sources.values(), *taught], schedule, folders.work / "open-taught.safetensors", data.frames)
    stages.append(deepcopy(tagger))
    # Last, gently, and without the blocks that it labelled itself.
    schedule = Schedule(steps=2400, texts_per_step=24, learning_rate=1.2e-3, seed=5)
    _fit(tagger, [*data.sources.values(), taught[1]], schedule, folders.work / "open-last.safetensors", data.frames)
    _move_towards(tagger, stages[1], 1 / 2)
    _move_towards(tagger, stages[0], 1 / 3)
    # Errors are far more common in the training text than in tickets.
    tagger.networks[0].token_head.get_parameter("bias").data[_ERROR_START] -= 1.5
    _teach_short_prose(tagger, data.sources.values(), data, folders, "open")
    calibrate(tagger, data.held_out)
    save_tagger(tagger, folders.out, name="open", terms=COMMERCIAL)


def open_data(data: Path) -> OpenData:
    labelled, held_out = hold_out(model_labelled(data, FREE_CORPORA), 20)
    customers, customers_held_out = hold_out(invented_for_customers(), 10)
    technical, plain = invented(), plain_prose(unlabelled(data, FREE_CORPORA))
    lenders = labelled + technical + plain + plain_titles(data, FREE_CORPORA), customers
    sources = {
        "labelled": Source(labelled, 0.33, whole=0.15, flattened=0.06),
        "technical": Source(technical, 0.17, flattened=0.1),
        "mails": Source(mails(), 0.035, augmented=0.2),
        "customers": Source(customers, 0.08, augmented=0.4, flattened=0.3),
        "lay": Source(lay_tickets(*lenders, 70_000), 0.36, augmented=0.2, flattened=0.3),
        "plain": Source(plain, 0.04, augmented=0.2),
        "reports": Source(reports(*lenders, 1500), 0.012, augmented=0.2, whole=1),
        "forms": Source(forms(*lenders, 12_000), 0.13, augmented=0.3),
    }
    return OpenData(sources, mail_frames() * 5 + frames(*lenders, 3000), held_out + customers_held_out)


def _phrase_teacher(student: Tagger, data: OpenData, work: Path) -> Segmenter:
    """The student, averaged with a network that reads a pretrained encoder. That is slow, so it sees short texts."""
    reader = _untrained((student.vocabulary, student.networks[0].vectors), _OPEN, seed=1)
    reader.encoder = Encoder(EncoderConfig(layers=7), _OPEN.token_width)
    reader.train_on(reader.device)
    lay = [each for each in data.sources["lay"].examples if len(each.text) < 300 and each.id.startswith("lay-en")]
    sources = [
        Source(_short(data.sources["labelled"].examples), 0.35, augmented=0.2),
        Source(data.sources["customers"].examples, 0.3, augmented=0.1, flattened=0.3),
        Source(lay, 0.35, augmented=0, flattened=0.3),
    ]
    schedule = Schedule(steps=500, texts_per_step=8, max_chars=500, learning_rate=2e-3, seed=1)
    _fit(reader, sources, schedule, work / "open-teacher.safetensors", ())
    both = Tagger(student.vocabulary, deepcopy(student).networks + reader.networks, reader.encoder)
    calibrate(both, _short(data.held_out))
    return Segmenter(both, "", both.device)


def _teach_short_prose(tagger: Tagger, sources: Iterable[Source], data: OpenData, folders: Folders, name: str) -> None:
    """A subject or a short answer stands alone, as a pasted message may, and must not open a group of errors."""
    titles, answers = plain_titles(folders.data, FREE_CORPORA), plain_answers(folders.data)
    before, mixed = deepcopy(tagger), [*sources, Source(titles, 0.4, augmented=0), Source(answers, 0.2, augmented=0)]
    schedule = Schedule(steps=400, texts_per_step=32, learning_rate=6e-4, seed=6)
    _fit(tagger, mixed, schedule, folders.work / f"{name}-short.safetensors", data.frames)
    _move_towards(tagger, before, 0.3)


@torch.no_grad()
def _move_towards(tagger: Tagger, earlier: Tagger, share: float) -> None:
    """Between two stages of one run, the weights keep what either has learnt, and less of what it learnt by heart."""
    for own, other in zip(tagger.networks[0].parameters(), earlier.networks[0].parameters(), strict=True):
        own.lerp_(other, share)


def _short(examples: Iterable[Example]) -> list[Example]:
    return [example for example in examples if len(example.text) < 450]


def build_fast(folders: Folders) -> None:
    data, tagger = open_data(folders.data), load_tagger(locate("open"))
    paper, paper_held_out = hold_out(paper_examples(folders.data), 10)
    others, _ = hold_out(with_forms_as_prose(model_labelled(folders.data, UNLICENSED_CORPORA)), 30)
    sources = [
        *data.sources.values(),
        Source(paper, 0.6, augmented=0.3, whole=0.1),
        Source(others, 0.2, whole=0.1),
    ]
    schedule = Schedule(steps=2000, texts_per_step=24, learning_rate=1.5e-3, seed=4)
    _fit(tagger, sources, schedule, folders.work / "fast.safetensors", data.frames)
    _move_towards(tagger, load_tagger(locate("open")), 0.3)
    _teach_short_prose(tagger, sources, data, folders, "fast")
    calibrate(tagger, paper_held_out + data.held_out)
    save_tagger(tagger, folders.out, name="fast", terms=NON_COMMERCIAL)


def build_accurate(folders: Folders) -> None:
    """A second network that reads a pretrained encoder, averaged with that of `fast`."""
    paper, paper_held_out = hold_out(paper_examples(folders.data), 10)
    labelled, labelled_held_out = hold_out(model_labelled(folders.data, ALL_CORPORA), 30)
    words = _words(folders.work / "all-vectors.safetensors", lambda: _all_vectors(folders.data))
    reader = _untrained(words, NetworkConfig(), seed=1)
    # Cheap steps first, and without the paper's data, so that the encoder has something left to learn from it.
    sources = [Source(labelled, 0.6), Source(invented(), 0.4)]
    _fit(reader, sources, Schedule(steps=900, seed=1), folders.work / "accurate-network.safetensors", mail_frames())

    torch.manual_seed(1)
    reader.encoder = Encoder(EncoderConfig(), NetworkConfig().token_width)
    reader.train_on(reader.device)
    sources = [Source(paper, 0.62, augmented=0.25), Source(labelled, 0.26), Source(invented(), 0.12)]
    schedule = Schedule(steps=1000, texts_per_step=4, max_chars=1500, learning_rate=8e-4, seed=1)
    _fit(reader, sources, schedule, folders.work / "accurate.safetensors", mail_frames())

    fast = load_tagger(locate("fast"))
    both = Tagger(fast.vocabulary, [*fast.networks, with_words_of(fast, reader)], reader.encoder)
    calibrate(both, paper_held_out + labelled_held_out[:60])
    save_tagger(both, folders.out, name="accurate", terms=NON_COMMERCIAL)


@torch.no_grad()
def with_words_of(model: Tagger, other: Tagger) -> Network:
    """The last network of `other`, refitted to read the tokens and word vectors of `model`, as members must."""
    old, vectors = other.networks[-1], model.networks[0].vectors
    new = Network(replace(old.config, unglues=model.networks[0].config.unglues, tuned_pieces=_REFITTED_PIECES), vectors)
    new.load_state_dict(old.state_dict() | {"from_vectors.weight": new.from_vectors.weight, "pieces": new.pieces})
    _, rows, old_rows = map(
        torch.as_tensor, np.intersect1d(model.vocabulary.hashes, other.vocabulary.hashes, return_indices=True)
    )
    # What the vectors cannot give of the old embeddings goes to the tuned pieces. The last is shared by all the rest.
    count = old.config.tuned_pieces
    new.pieces.copy_(old.pieces[count])
    wanted = old.pieces[old_rows.clamp(max=count)] - old.pieces[count]
    wanted += 4 * old.vectors[old_rows] @ old.from_vectors.weight.T
    new.from_vectors.weight.copy_((torch.linalg.pinv(4 * vectors[rows], rtol=1e-3) @ wanted).T)
    missing = wanted - 4 * vectors[rows] @ new.from_vectors.weight.T
    new.pieces[rows[rows < _REFITTED_PIECES]] += missing[rows < _REFITTED_PIECES]
    return new


def _all_vectors(data: Path) -> tuple[Vocabulary, Tensor]:
    random = Random(0)
    texts = [example.text[:8000] for example in paper_examples(data)] * 3
    texts += [marked.text[:4000] for marked in corpus(data, "askubuntu-posts")]
    counts = {"stackoverflow": 18_913, "github-issues": 8000, "jira-titanium": 4000, "jira-apache": 6000}
    for name, count in (counts | {"redash-forum": 8000}).items():
        texts += [marked.text[:2500] for marked in random.sample(corpus(data, name), count)]
    random.shuffle(texts)
    return train_vectors(texts, width=96, epochs=4)


def _open_vectors(data: Path) -> tuple[Vocabulary, Tensor]:
    random, pretrained = Random(0), PretrainedWords()
    texts = [example.text for example in invented() + invented_for_customers()] * 3
    texts += [example.text for example in lay_tickets(invented(), invented_for_customers(), 10_000, seed=1)]
    texts += [marked.text[:6000] for marked in corpus(data, "askubuntu-posts")]
    for name, count in (("stackoverflow", 14_000), ("jira-titanium", 3000)):
        texts += [marked.text[:2500] for marked in random.sample(corpus(data, name), count)]
    random.shuffle(texts)
    return train_vectors(texts, width=96, epochs=4, more_words=pretrained.words(), more_columns=pretrained.vectors)


def _words(path: Path, train: Callable[[], tuple[Vocabulary, Tensor]]) -> tuple[Vocabulary, Tensor]:
    if not path.exists():
        print("training fastText vectors", file=sys.stderr)
        vocabulary, vectors = train()
        path.write_bytes(save({"hashes": torch.as_tensor(vocabulary.hashes.view(np.int64)), "vectors": vectors}))
    stored = load_file(path)
    return Vocabulary(stored["hashes"].numpy().view(np.uint64)), stored["vectors"]


def _untrained(words: tuple[Vocabulary, Tensor], config: NetworkConfig, seed: int) -> Tagger:
    torch.manual_seed(seed)
    return Tagger(words[0], [Network(config, words[1])])


def _fit(
    tagger: Tagger, sources: Iterable[Source], schedule: Schedule, checkpoint: Path, mail: Sequence[Example]
) -> None:
    def report(done: int, steps: int, loss: float) -> None:
        if done % 50 == 0:
            print(f"{checkpoint.stem}: step {done} of {steps}, loss {loss:.2f}", file=sys.stderr)

    fit(tagger, list(sources), schedule, checkpoint=checkpoint, progress=report, frames=mail)
