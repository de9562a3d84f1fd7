"""The recipe of the sentence classifier."""

import numpy as np

from research.recipes.briefs import network, tickets
from research.recipes.data import FREE_CORPORA
from ticketseg.analysis.briefs.classifier import Classifier
from ticketseg.analysis.briefs.features import SPECIAL_WORDS, Vocabulary, features_of, words_of


def test_only_sources_that_allow_commercial_use_are_labelled_for_training():
    labelled = tickets.read_labels(tickets.LABELS) | tickets.read_labels(tickets.ATTEMPTS)
    assert {key.partition("/")[0] for key in labelled} <= {*FREE_CORPORA, "invented"}


def test_the_saved_classifier_says_what_the_trained_network_does(tmp_path):
    written = list(tickets.written())[:20]
    words = list(dict.fromkeys([*SPECIAL_WORDS, *(word for one in written for word in words_of(one.text))]))
    known = Vocabulary(words)
    examples = [network.Example(features_of([one.passage], known), one.labels) for one in written]
    vectors = np.random.default_rng(0).normal(size=(len(words), network.WIDTH)).astype(np.float32)
    trained = network.train(vectors, [network.Source(examples, 8)], steps=60, seed=0)
    Classifier(words, trained.exported()).save(tmp_path / "weights")

    features = network.joined([one.features for one in examples])
    chances = Classifier.load(tmp_path / "weights").run(features)
    assert np.allclose(chances, trained(features).sigmoid().detach(), atol=0.02)
    assert ((chances > 0.5) == np.concatenate([one.labels for one in examples])).mean() > 0.9
