"""Distils a vector for each English term, such that their sum over a text points where the teacher's vector does.

It starts as model2vec does, from the teacher's vector of each word alone, weighted by Arora et al.'s (2017) smooth
inverse frequency. Sentences then teach each term's weight, one linear map for all, and a small change of each.
"""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from wordfreq import get_frequency_dict

from ticketseg.analysis.search.meaning.word_vectors import DIMENSIONS, ROW
from ticketseg.analysis.search.words import split_words, terms_of

from .teachers import ENGLISH, taught, unit

Matrix = NDArray[np.float32]

_SMOOTHING = 5e-4
_RAREST_SHARE = 1e-7
_EPOCHS, _BATCH_SENTENCES = 4, 256
_MESSAGE_REPEATS, _PROBLEM_WEIGHT = 2, 0.4
_RIDGE, _SOLVER_STEPS = 0.15, 8


def word_vectors(
    vocabularies: Sequence[Sequence[str]],
    texts: Sequence[Sequence[str]],
    problems: Sequence[Sequence[str]],
    cache: Path,
) -> NDArray[np.void]:
    """An array of `ROW`, in order of term. `texts` has a list for each kind, and `problems` one for each problem."""
    known, words = get_frequency_dict("en"), list(chain.from_iterable(vocabularies))
    # The words of one stem have one term, and so one vector.
    numbers, word_terms = np.array([(at, found[0][1]) for at, word in enumerate(words) if (found := terms_of(word))]).T
    terms, rows = np.unique(word_terms, return_inverse=True)
    word_shares = np.array([known.get(words[number], _RAREST_SHARE) for number in numbers])
    shares = np.bincount(rows, word_shares)
    mixture = sparse.csr_array((word_shares / shares[rows], (rows, numbers)), (len(terms), len(words)), np.float32)
    alone = mixture @ np.vstack([taught(ENGLISH, some, cache) for some in vocabularies])

    messages = [message for problem in problems for message in problem]
    kinds = [
        *(unit(taught(ENGLISH, some, cache)) for some in texts),
        *[_of_problems(problems, cache)] * _MESSAGE_REPEATS,
    ]
    targets = np.vstack([unit(kind - 0.7 * kind.mean(axis=0)) for kind in kinds])
    counts = _counts([*chain.from_iterable(texts), *messages * _MESSAGE_REPEATS], terms)
    vectors, weights = _weighted_and_mapped(alone, shares, counts, targets)
    vectors = _adjusted(vectors, weights, counts, targets)

    summed = unit(counts @ vectors)
    vectors = vectors @ np.linalg.eigh(summed.T @ summed)[1][:, -DIMENSIONS:]
    # A turn by chance spreads the values evenly over the dimensions, so that 8 bits suit them all.
    vectors = vectors @ np.linalg.qr(np.random.default_rng(0).normal(size=(DIMENSIONS, DIMENSIONS)))[0]
    vectors /= np.median(np.linalg.norm(vectors, axis=1))
    table = np.empty(len(terms), ROW)
    table["term"], table["share"], table["scale"] = terms, shares, np.abs(vectors).max(axis=1) / 127
    table["vector"] = (vectors / table["scale"][:, None]).round()
    return table


def _of_problems(problems: Sequence[Sequence[str]], cache: Path) -> Matrix:
    """Each message's vector, drawn towards those about the same problem, so that tone and asides count for less."""
    vectors = unit(taught(ENGLISH, [message for problem in problems for message in problem], cache))
    sizes = np.array([len(problem) for problem in problems])
    centres = unit(np.add.reduceat(vectors, sizes.cumsum() - sizes)).repeat(sizes, axis=0)
    return unit((1 - _PROBLEM_WEIGHT) * vectors + _PROBLEM_WEIGHT * centres)


def _counts(sentences: Sequence[str], terms: NDArray[np.int64]) -> sparse.csr_array:
    """Shape (sentences, terms)."""
    columns = {term: column for column, term in enumerate(terms.tolist())}
    places = [
        (row, columns[term])
        for row, sentence in enumerate(sentences)
        for word in split_words(sentence)
        for _, term, _ in terms_of(word)
        if term in columns
    ]
    return sparse.csr_array((np.ones(len(places), np.float32), np.array(places).T), (len(sentences), len(terms))).sqrt()


def _weighted_and_mapped(
    alone: Matrix, shares: NDArray[np.float64], counts: sparse.csr_array, targets: Matrix
) -> tuple[Matrix, Matrix]:
    """A small network gives the weights, so that a term that no sentence has gets one too."""
    torch.manual_seed(0)
    centred = alone - alone.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1).mean()
    traits = torch.tensor(np.c_[4 * centred, np.log10(shares) + 5, np.linalg.norm(alone, axis=1) - 6]).float()
    start, vectors = torch.tensor(_SMOOTHING / (_SMOOTHING + shares)).float(), torch.tensor(centred)
    network = torch.nn.Sequential(torch.nn.Linear(traits.shape[1], 32), torch.nn.GELU(), torch.nn.Linear(32, 1))
    mapping = torch.nn.Parameter(torch.eye(alone.shape[1]))
    optimizer = torch.optim.Adam([{"params": network.parameters(), "lr": 3e-3}, {"params": [mapping], "lr": 1e-3}])
    for _ in range(_EPOCHS):
        for batch in torch.randperm(len(targets)).split(_BATCH_SENTENCES):
            some = counts[batch.numpy()].tocoo()
            rows, columns = torch.tensor(some.row).long(), torch.tensor(some.col).long()
            weights = start[columns] * network(traits[columns])[:, 0].exp() * torch.tensor(some.data)
            sums = torch.zeros(len(batch), len(mapping)).index_add(0, rows, vectors[columns] * weights[:, None])
            optimizer.zero_grad()
            torch.cosine_similarity(sums @ mapping, torch.tensor(targets[batch])).mean().neg().backward()
            optimizer.step()
    with torch.no_grad():
        weights = start * network(traits)[:, 0].exp()
        return (vectors * weights[:, None] @ mapping).numpy(), weights.numpy()


def _adjusted(vectors: Matrix, weights: Matrix, counts: sparse.csr_array, targets: Matrix) -> Matrix:
    """Ridge regression on what the sums still miss, by conjugate gradients for all dimensions at once."""
    sums = counts @ vectors
    lengths = np.linalg.norm(sums, axis=1).clip(1e-3)
    fit = (unit(sums) * targets).sum(axis=1).mean()
    design = (sparse.diags_array(1 / lengths) @ counts @ sparse.diags_array(weights)).tocsr()
    diagonal = (design * design).sum(axis=0)[:, None] + _RIDGE
    change, residual = np.zeros_like(vectors), design.T @ (targets - fit * unit(sums))
    direction = residual / diagonal
    size = (residual * direction).sum()
    for _ in range(_SOLVER_STEPS):
        moved = design.T @ (design @ direction) + _RIDGE * direction
        step = size / (direction * moved).sum()
        change += step * direction
        residual -= step * moved
        size, last_size = (residual**2 / diagonal).sum(), size
        direction = residual / diagonal + size / last_size * direction
    return fit * vectors + change * weights[:, None]
