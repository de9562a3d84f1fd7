"""Turns labelled spans into targets for tokens, lines and spans, and scores a network against them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...schemas.spans import Label
from ..network.layers import take
from ..network.network import Encoding, Network
from ..network.phrases import ERROR_PHRASE, NO_PHRASE, OTHER_PHRASE, phrase_loss
from ..network.tags import DATA_TAG, LABELS, NEW_DATA_TAG, PROSE, TAG_OF_CLASS
from ..text.features import Features
from ..text.tokens import Flags, Indices, Tokens, changes, run_ends
from .examples import Example


@dataclass(frozen=True, slots=True)
class Targets:
    token_classes: Tensor
    token_weights: Tensor
    line_classes: Tensor
    line_weights: Tensor
    line_tags: Tensor
    span_starts: Tensor
    span_ends: Tensor
    span_labels: Tensor
    phrase_tokens: Tensor
    phrase_opens: Tensor
    phrase_kinds: Tensor


def make_targets(examples: Sequence[Example], tokens: Tokens, device: torch.device) -> Targets:
    rows = [
        (offset + span.start, offset + span.end, LABELS.index(span.label))
        for offset, example in zip(tokens.text_starts, examples, strict=True)
        for span in example.spans
    ]
    spans = np.array(rows, np.int64).reshape(-1, 3)
    # A token belongs to the span that holds its middle.
    spans[:, :2] = np.searchsorted((tokens.starts + tokens.ends - 1) // 2, spans[:, :2])
    spans = spans[spans[:, 0] < spans[:, 1]]

    line_starts, line_ends = tokens.first_tokens, run_ends(tokens.first_tokens, len(tokens.starts))
    token_classes, token_weights = np.full(len(tokens.starts), PROSE), np.ones(len(tokens.starts), np.float32)
    line_classes, line_weights = np.full(len(line_starts), PROSE), np.full(len(line_starts), 0.5, np.float32)
    for start, end, label in spans.tolist():
        # Every span counts alike in the score, so a long one must not drown the short ones.
        token_classes[start:end], token_weights[start:end] = label, min(1, 4 / (end - start))
        lines = np.unique(tokens.lines[start:end])
        inside = np.minimum(line_ends[lines], end) - np.maximum(line_starts[lines], start)
        whole = lines[inside >= (0.9 if len(lines) == 1 else 0.7) * (line_ends - line_starts)[lines]]
        line_classes[whole], line_weights[whole] = label, len(lines) ** -0.7

    tags = np.array(TAG_OF_CLASS)[line_classes]
    same_text = np.diff(tokens.texts[line_starts]) == 0
    tags[1:][(tags[1:] == DATA_TAG) & (tags[:-1] == DATA_TAG) & (np.diff(line_classes) != 0) & same_text] = NEW_DATA_TAG
    arrays = token_classes, token_weights, line_classes, line_weights, tags, *spans.T.copy()
    phrases = _phrase_targets(tokens, token_classes, line_classes)
    return Targets(*(torch.as_tensor(array, device=device) for array in (*arrays, *phrases)))


def _phrase_targets(tokens: Tokens, token_classes: Indices, line_classes: Indices) -> tuple[Indices, Flags, Indices]:
    """Of prose, and of blocks of one line, which the lines' CRF may take for prose."""
    opens_run = changes(line_classes) | changes(tokens.texts[tokens.first_tokens])
    is_alone = opens_run & np.append(opens_run, True)[1:]
    chosen = np.flatnonzero(((line_classes == PROSE) | is_alone)[tokens.lines])
    stretches = np.cumsum(opens_run | (tokens.breaks_before > 1))[tokens.lines[chosen]]
    classes = token_classes[chosen]
    kinds = np.select([classes == PROSE, classes == LABELS.index(Label.ERROR)], [NO_PHRASE, ERROR_PHRASE], OTHER_PHRASE)
    return chosen, changes(stretches), kinds


def loss_per_text(network: Network, encoding: Encoding, features: Features, targets: Targets) -> Tensor:
    span_scores = network.type_spans(encoding, features, targets.span_starts, targets.span_ends)
    by_token = functional.cross_entropy(encoding.token_scores, targets.token_classes, reduction="none")
    by_line = functional.cross_entropy(encoding.line_scores, targets.line_classes, reduction="none")
    total = (
        0.7 * (by_token * targets.token_weights).sum()
        + (by_line * targets.line_weights).sum()
        + functional.cross_entropy(span_scores, targets.span_labels, reduction="sum", label_smoothing=0.03)
        + 0.5 * _crf_loss(network, encoding.tag_scores, targets.line_tags, features)
    )
    if encoding.phrase_scores is not None:
        scores = take(encoding.phrase_scores, targets.phrase_tokens)
        total = total + 0.7 * phrase_loss(scores, targets.phrase_opens, targets.phrase_kinds)
    return total / len(features.first_lines)


def _crf_loss(network: Network, scores: Tensor, tags: Tensor, features: Features) -> Tensor:
    counts = torch.bincount(features.line_texts)
    steps = torch.arange(int(counts.max()), device=counts.device)
    lines = (features.first_lines[:, None] + steps).clamp(max=len(tags) - 1)
    return -network.crf(scores[lines], tags[lines], steps < counts[:, None], reduction="sum")
