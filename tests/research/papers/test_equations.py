"""The papers' parts, against their equations written out one number at a time."""

import math
from itertools import product

import pytest
import torch
from torch import nn
from torchcrf import CRF

from ticketseg.research.papers.bio_tags import Chunk, bio_tags, decode_chunks, marginals
from ticketseg.research.papers.chauhan_gupta.answers import overlap_boosts
from ticketseg.research.papers.chauhan_gupta.boundaries import sentences
from ticketseg.research.papers.chauhan_gupta.language_model import LanguageModel
from ticketseg.research.papers.chauhan_gupta.word_tagger import Attention, MetaEmbedding
from ticketseg.research.papers.chauhan_gupta.words import split_words
from ticketseg.research.papers.chrupala.character_tagger import (
    BLOCK,
    INLINE,
    NGRAMS,
    chunk_scores,
    marked_chunks,
    ngram_rows,
)
from ticketseg.research.papers.chrupala.srn import SimpleRecurrentNetwork, character_codes, most_active
from ticketseg.research.papers.recurrent import TwoWayGru
from ticketseg.schemas.updates import PartText

LENGTHS = (5, 2)
MASK = torch.arange(5) < torch.tensor(LENGTHS)[:, None]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def softmax(values):
    return [math.exp(value) / sum(map(math.exp, values)) for value in values]


def as_one_lstm(two_way):
    lstm = nn.LSTM(two_way.ahead.input_size, two_way.ahead.hidden_size, bidirectional=True)
    back = {f"{key}_reverse": value for key, value in two_way.back.state_dict().items()}
    lstm.load_state_dict(two_way.ahead.state_dict() | back)
    return lstm


@pytest.mark.parametrize("is_contextual", [False, True], ids=["dme", "cdme"])
def test_meta_embeddings_follow_equations_1_to_4(is_contextual):
    widths = (7, 3, 4)
    mixing = MetaEmbedding(widths, is_contextual=is_contextual)
    mixing.score.weight.normal_(std=1 if is_contextual else 0.1)
    embeddings = [torch.randn(2, 5, width) for width in widths]
    mixed = mixing(embeddings, MASK)
    a, b = mixing.score.weight[0], mixing.score.bias[0]
    assert len(a) == (2 * 2 if is_contextual else mixing.width)
    for text, length in enumerate(LENGTHS):
        projected = [
            torch.stack([p.weight @ w + p.bias for w in each[text, :length]])
            for p, each in zip(mixing.projections, embeddings, strict=True)
        ]
        judged = [as_one_lstm(mixing.context)(rows)[0] for rows in projected] if is_contextual else projected
        for j in range(length):
            alphas = softmax([float(a @ rows[j] + b) for rows in judged])
            expected = sum(alpha * rows[j] for alpha, rows in zip(alphas, projected, strict=True))
            torch.testing.assert_close(mixed[text, j], expected)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_attention_is_scaled_and_never_sees_padding(is_weighted):
    attention = Attention(6, is_weighted=is_weighted)
    states = torch.randn(2, 5, 6).masked_fill(~MASK[..., None], 50.0)
    attended = attention(states, MASK)
    matrices = attention.matrices.weight.chunk(3) if is_weighted else [torch.eye(6)] * 3
    assert len(list(attention.parameters())) == is_weighted
    for text, length in enumerate(LENGTHS):
        queries, keys, values = ([matrix @ state for state in states[text, :length]] for matrix in matrices)
        for j, query in enumerate(queries):
            weights = softmax([float(query @ key) / math.sqrt(6) for key in keys])
            torch.testing.assert_close(attended[text, j], sum(w * v for w, v in zip(weights, values, strict=True)))


def test_the_gru_equals_that_of_torch():
    ours, theirs = TwoWayGru(3), nn.GRU(4, 3, bidirectional=True)
    ours.weights.copy_(torch.stack([theirs.weight_hh_l0.T, theirs.weight_hh_l0_reverse.T]))
    ours.biases.copy_(torch.stack([theirs.bias_hh_l0[None], theirs.bias_hh_l0_reverse[None]]))
    rows = torch.randn(2, 5, 4)
    ahead, back = rows @ theirs.weight_ih_l0.T, rows @ theirs.weight_ih_l0_reverse.T
    states = ours(torch.cat([ahead + theirs.bias_ih_l0, back + theirs.bias_ih_l0_reverse], 2), MASK)
    for text, length in enumerate(LENGTHS):
        torch.testing.assert_close(states[text, :length], theirs(rows[text, :length])[0])


def test_the_srn_follows_equation_1_and_its_features_equation_5():
    srn = SimpleRecurrentNetwork()
    text = "public enum Blah { A, B }\n" * 20  # longer than two lanes
    one_hots = torch.eye(128)[character_codes(text).tolist()]
    state, states = torch.zeros(400), []
    for one_hot in one_hots:
        state = 1 / (1 + torch.exp(-(srn.inputs.weight.T @ one_hot + srn.recurrence.weight @ state)))
        states.append(state)
    torch.testing.assert_close(srn(one_hots.argmax(1)[:, None])[:, 0], torch.stack(states))

    features = srn.features(["another text", text])[1]
    for at in (20, 199, 200, 201, 400, len(text) - 1):
        units = sorted(range(400), key=states[at].__getitem__, reverse=True)[:10]
        assert [divmod(feature, 2) for feature in features[at].tolist()] == [(j, states[at][j] > 0.5) for j in units]

    state = torch.linspace(0, 0.1, 400).index_put((torch.tensor([7, 3, 9]),), torch.tensor([0.9, 0.51, 0.5]))
    assert most_active(state).tolist()[:4] == [2 * 7 + 1, 2 * 3 + 1, 2 * 9, 2 * 399]


def test_the_ngrams_are_those_of_table_1():
    text, focus = "just¶public", 5
    grams = [text[focus + start : focus + start + length] for start, length in NGRAMS]
    assert grams == ["t", "¶", "p", "u", "b", "¶p", "pu", "¶pu", "t¶pu", "¶pub", "t¶pub"]
    same = ngram_rows(text)[focus] == ngram_rows("LUSt¶puLLIC")[focus]
    assert [gram for gram, kept in zip(grams, same, strict=True) if not kept] == ["b", "¶pub", "t¶pub"]


def test_a_language_model_never_sees_the_word_it_predicts():
    (ahead, back) = LanguageModel()._layers([["a", "b", "c"], ["a", "X", "c"], ["a", "longer", "text", "here"]])[-1]
    torch.testing.assert_close(ahead[0, 0], ahead[1, 0])
    torch.testing.assert_close(back[0, 2], back[1, 2])
    assert not torch.allclose(ahead[0, 2], ahead[1, 2])


@pytest.mark.parametrize("length", [1, 2, 3, 4, 5])
def test_decoding_and_marginals_equal_brute_force(length):
    crf, scores = CRF(5, batch_first=True), 2 * torch.randn(length, 5)
    crf.transitions.normal_()
    paths = torch.tensor(list(product(range(5), repeat=length)))
    chances = crf(scores.expand(len(paths), -1, -1), paths, paths >= 0, reduction="none").exp()
    expected = (nn.functional.one_hot(paths, 5) * chances[:, None, None]).sum(0).double()
    found = marginals(scores, crf.transitions, crf.start_transitions, crf.end_transitions)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)

    def is_bio(path):
        return all(tag not in (2, 4) or before in (tag - 1, tag) for before, tag in zip([0, *path], path, strict=False))

    best = max((chance, path) for chance, path in zip(chances.tolist(), paths.tolist(), strict=True) if is_bio(path))[1]
    assert bio_tags(length, decode_chunks(crf, scores, torch.zeros(length))).tolist() == best


def test_sentences_end_at_line_breaks_and_full_stops():
    text = "It fails. See a.Out now\n\n  ls -l\nok? yes"
    words = split_words(text)
    found = [text[words.starts[start] : words.ends[end - 1]] for start, end in sentences(words)]
    assert found == ["It fails.", "See a.Out now", "ls -l", "ok? yes"]


def test_a_segment_counts_only_with_both_edges():
    class Model:
        def chunks(self, texts, _):
            return [[Chunk(0, 1, INLINE), Chunk(3, 7, BLOCK), Chunk(8, 9, BLOCK)]]

    part = PartText("a b\ncd\n\nef", code_blocks=((4, 6), (8, 10)), inline_code=((0, 1), (2, 3)))
    assert bio_tags(10, marked_chunks(part)).tolist() == [3, 0, 3, 0, 1, 2, 0, 0, 1, 2]
    scores = chunk_scores(Model(), [part])
    assert scores == {"block": {"p": 50, "r": 50, "f1": 50}, "inline": {"p": 100, "r": 50, "f1": 66.67}}


def test_a_boost_is_the_mean_overlap_with_the_right_answer():
    pairs = [([("error", ["no", "space"]), ("prose", ["a", "b", "c", "no"])], {"no"}), ([("error", ["x", "x"])], {"x"})]
    assert overlap_boosts(pairs) == {"error": 0.75, "prose": 0.25}
