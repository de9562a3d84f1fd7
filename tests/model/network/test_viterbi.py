from itertools import pairwise, product

import pytest
import torch
from torchcrf import CRF

from ticketseg.model.network.viterbi import best_tags


def decode(sequences, transitions, starts, ends):
    opens = torch.cat([torch.arange(len(sequence)) == 0 for sequence in sequences])
    tags = best_tags(torch.cat(sequences), opens, transitions, starts, ends)
    return [part.tolist() for part in tags.split([len(sequence) for sequence in sequences])]


@pytest.mark.parametrize("seed", range(10))
def test_it_agrees_with_pytorch_crf(seed):
    torch.manual_seed(seed)
    crf = CRF(5).requires_grad_(False)
    for parameter in crf.parameters():
        parameter.normal_()
    sequences = [torch.randn(length, 5) for length in torch.randint(1, 70, (seed + 1,)).tolist()]
    expected = [crf.decode(sequence[:, None])[0] for sequence in sequences]
    assert decode(sequences, crf.transitions, crf.start_transitions, crf.end_transitions) == expected


@pytest.mark.parametrize("seed", range(10))
def test_it_agrees_with_brute_force_under_constraints(seed):
    torch.manual_seed(seed)
    transitions, starts, ends = torch.randn(3, 3), torch.randn(3), torch.randn(3)
    transitions[0, 2] = starts[2] = -torch.inf
    sequences = [torch.randn(length, 3) for length in (1, 4, 2, 5)]
    sequences[1][2, 0] = -torch.inf

    def best(scores):
        def total(tags):
            steps = sum(transitions[pair] for pair in pairwise(tags))
            return starts[tags[0]] + steps + ends[tags[-1]] + sum(scores[pair] for pair in enumerate(tags))

        return list(max(product(range(3), repeat=len(scores)), key=total))

    assert decode(sequences, transitions, starts, ends) == list(map(best, sequences))
