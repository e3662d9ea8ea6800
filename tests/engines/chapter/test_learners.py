"""The learners of chapter §3.1 and §6.3, against scikit-learn."""

import numpy as np
import pytest
from sklearn import linear_model
from sklearn.naive_bayes import MultinomialNB
from sklearn.tree import DecisionTreeRegressor

from recommender.engines.learners import NaiveBayes, Network, Ridge, Trees

RNG = np.random.default_rng(0)
EXAMPLES = (RNG.random((200, 6)) < 0.5).astype(np.float32)
TARGETS = (0.3 * EXAMPLES[:, :2] + 0.7 * RNG.random((200, 2))).astype(np.float32)


def test_linear_regression():
    expected = linear_model.Ridge(alpha=2).fit(EXAMPLES, TARGETS).predict(EXAMPLES)
    assert Ridge.fit(EXAMPLES, TARGETS, 2).predict(EXAMPLES) == pytest.approx(expected, abs=1e-5)


def test_naive_bayes():
    liked = (TARGETS[:, :1] > 0.5).astype(np.float32)
    expected = MultinomialNB().fit(EXAMPLES, liked[:, 0]).predict_proba(EXAMPLES)[:, 1:]
    assert NaiveBayes.fit(EXAMPLES, liked).predict(EXAMPLES) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("depth, leaf", [(1, 1), (3, 20), (4, 5)])
def test_trees(depth, leaf):
    found = Trees.fit(EXAMPLES, TARGETS, depth, leaf).predict(EXAMPLES)
    for at, target in enumerate(TARGETS.T):
        tree = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=leaf).fit(EXAMPLES, target)
        assert found[:, at] == pytest.approx(tree.predict(EXAMPLES), abs=1e-5)


def test_a_tree_without_questions_gives_the_mean():
    found = Trees.fit(EXAMPLES, TARGETS, depth=0, leaf=1, damping=50).predict(EXAMPLES[:1])
    assert found[0] == pytest.approx(TARGETS.mean(axis=0))


def test_the_network_learns_what_no_line_can():
    either = (EXAMPLES[:, :1] != EXAMPLES[:, 1:2]).astype(np.float32)
    network = Network.fit(EXAMPLES, either, units=8, steps=400, decay=0, seed=0)
    assert network.predict(EXAMPLES) == pytest.approx(either, abs=0.1)


def test_backpropagation_gives_the_slope_of_the_loss():
    network = Network.fit(EXAMPLES, TARGETS, units=3, steps=5, decay=0, seed=0)
    parts = [*vars(network.hidden).values(), *vars(network.output).values()]

    def loss():
        chance = network.predict(EXAMPLES).astype(float)
        return -(TARGETS * np.log(chance) + (1 - TARGETS) * np.log(1 - chance)).mean(axis=0).sum()

    for part, gradient in zip(parts, network.gradients(EXAMPLES, TARGETS, 0), strict=True):
        part.flat[0] += 0.01
        above = loss()
        part.flat[0] -= 0.02
        assert (above - loss()) / 0.02 == pytest.approx(gradient.flat[0], abs=2e-5)
        part.flat[0] += 0.01
