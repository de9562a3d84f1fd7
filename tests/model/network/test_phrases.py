from itertools import groupby, product

import pytest
import torch

from ticketseg.model.network.phrases import ERROR_PHRASE, PHRASE_SCORES, best_kinds, phrase_loss, phrase_odds


def total(scores, opens, kinds):
    """The sum over the phrases, straight from the definition."""
    result = 0
    for (_, kind), run in groupby(range(len(kinds)), lambda at: (sum(opens[: at + 1]), kinds[at])):
        if kind:
            start, inside, end = scores[list(run)].view(-1, 3, 2)[:, :, kind - 1].T
            result += float(start[0] + inside.sum() + end[-1])
    return result


@pytest.mark.parametrize("seed", range(12))
def test_the_best_phrases_and_the_loss_are_those_of_brute_force(seed):
    torch.manual_seed(seed)
    count = seed % 6 + 1
    scores, opens = 2 * torch.randn(count, PHRASE_SCORES), [True, *(torch.rand(count - 1) < 0.3).tolist()]
    paths = list(product(range(3), repeat=count))
    best = max(paths, key=lambda kinds: total(scores, opens, kinds))
    assert best_kinds(scores, torch.tensor(opens)).tolist() == list(best)
    losses = -torch.tensor([total(scores, opens, kinds) for kinds in paths]).log_softmax(0)
    some = len(paths) * 2 // 3 + seed % 3 - 1
    loss = phrase_loss(scores, torch.tensor(opens), torch.tensor(paths[some]))
    assert float(loss) == pytest.approx(float(losses[some]), abs=1e-4)


def test_a_doubtful_word_does_not_cut_a_phrase_and_a_likely_word_without_edges_is_none():
    scores = torch.full((8, PHRASE_SCORES), -5.0)
    scores[:, 2] = torch.tensor([-3, 2, -2, 2, -3, -3, 3, -3])
    scores[1, 0] = scores[3, 4] = 1
    assert best_kinds(scores, torch.arange(8) == 0).tolist() == [0, *[ERROR_PHRASE] * 3, 0, 0, 0, 0]
    odds = phrase_odds(scores, torch.tensor([1, 6]), torch.tensor([4, 7]))
    assert odds.tolist() == pytest.approx([4, -7], abs=0.01)
