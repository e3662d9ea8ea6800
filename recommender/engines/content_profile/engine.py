"""Content-based recommendation (chapter §6): a profile of the words that a shopper likes."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field

from recommender.arrays import (
    Floats,
    Ints,
    Mask,
    Sparse,
    Strings,
    compact,
    distinct,
    floats,
    ints,
    row,
    row_numbers,
    top,
)
from recommender.data.dataset import Dataset
from recommender.data.events import RATING
from recommender.engines.base import Engine
from recommender.engines.content_profile.features import (
    Representation,
    Selection,
    represent,
    select,
)
from recommender.engines.content_profile.likeness import Likeness, leading
from recommender.engines.evidence import Contributions, Part
from recommender.engines.fading import FadingConfig
from recommender.engines.learners import (
    Learner,
    NaiveBayes,
    Network,
    Ridge,
    TreeEvidence,
    Trees,
    contributions,
)
from recommender.engines.neighbours import row_sum
from recommender.query import Query
from recommender.scores import NO_SCORES, ReasonType, Scores

MAX_EXAMPLES = 150
FEWEST_RATINGS = 5
BACKGROUND = 100
SHORTLIST = 300


class ContentProfileConfig(FadingConfig):
    selection: Selection = Field(
        "tf-idf", description="How the words of a shopper's profile are chosen."
    )
    features: int = Field(100, ge=1, le=200, description="The most words in a profile.")
    vectors: Representation = Field("tf-idf", description="What a word weighs in a product.")
    learner: Literal["linear-regression", "tree", "naive-bayes", "network"] = Field(
        "linear-regression", description="The model that is learned for each shopper."
    )
    ranking: Literal["evidence", "prediction"] = Field(
        "evidence",
        description="What orders a list in a rating store: how a product resembles what they liked "
        "more than what they rejected or passed over, or the projected rating as in the chapter.",
    )
    feedback: bool = Field(
        True,
        description="Relevance feedback: a new rating, purchase or dislike changes the profile at "
        "once. Otherwise it waits for the next rebuild.",
    )


class Profile(NamedTuple):
    words: Ints
    linear: Ridge  # finds the products worth showing to the learner
    learner: Learner
    liked: Ints
    liked_cases: Floats
    rated: bool  # it predicts a share of the rating scale; otherwise interest


@dataclass(frozen=True)
class ContentProfile(Engine):
    """A profile is learned at each request. One product is too little to learn from, and gives
    the products described most like it."""

    name = "content-profile"
    summary = "Products described like those that the shopper liked. It needs no other shopper."
    limit = (
        f"A profile learns from the shopper's latest {MAX_EXAMPLES} products, and judges the "
        f"{SHORTLIST} that its words favour most. Request time grows with the catalogue."
    )

    config: ContentProfileConfig
    vectors: Sparse  # products × words
    postings: Sparse  # words × products
    shared: Mask  # the words that more than one product has
    background: Ints  # a sample of the catalogue, which stands for what a shopper passed over
    likeness: Likeness
    seed: int

    @classmethod
    def unsuited(cls, data: Dataset) -> str | None:
        if not (np.diff(data.catalogue.words.postings.indptr) > 1).any():
            return "No two products share a word. Give them names, descriptions or categories."
        return None

    @classmethod
    def fit(cls, data: Dataset, config: ContentProfileConfig, seed: int) -> Self:
        vectors = represent(data.catalogue.words, config.vectors)
        postings = compact(vectors.T)
        background = ints(np.random.default_rng(seed).permutation(data.n_products)[:BACKGROUND])
        shared, likeness = np.diff(postings.indptr) > 1, Likeness.of(data.catalogue)
        return cls(data, config, vectors, postings, shared, background, likeness, seed)

    def score(self, query: Query) -> Scores:
        if (only := _only_product(query)) is not None:
            found, values = self.likeness.closest(only, query.candidates)
            return Scores.of(found, values, ReasonType.ALIKE, only)
        if not (profile := self._profile(query)):
            return NO_SCORES
        favour = row_sum(self.postings, profile.words, profile.linear.weights[:, 0])
        favour[query.excluded] = 0
        found = leading(favour, SHORTLIST, query.candidates)
        cases = _cells(self.vectors, found, profile.words)
        values = profile.learner.predict(cases)[:, 0].clip(0, 1)
        likeness = cases @ profile.liked_cases.T
        source_item = np.where(likeness.any(axis=1), profile.liked[likeness.argmax(axis=1)], -1)
        ratings = self._on_scale(values) if profile.rated else np.nan
        # Trees and clipping make ties, which the linear profile breaks.
        values = 0.99 * values + 0.01 * favour[found] / (1 + favour[found])
        return Scores.of(found, values, ReasonType.ALIKE, source_item, ratings)

    def predict(self, query: Query, products: Ints) -> Floats:
        if not (profile := self._from_ratings(self._heeded(query))):
            return super().predict(query, products)
        cases = _cells(self.vectors, products, profile.words)
        return self._on_scale(profile.learner.predict(cases)[:, 0].clip(0, 1))

    def explain(self, query: Query, product: int) -> Contributions | TreeEvidence | None:
        words = self.data.catalogue.words
        if (only := _only_product(query)) is not None:
            held, weights = row(self.likeness.vectors, only)
            effects = weights * _cells(self.likeness.vectors, ints([product]), held)[0]
            paths, size = self.data.catalogue.lattice.paths, len(words.vocabulary)
            names = np.array(
                [words.spellings[at] if at < size else paths[at - size] for at in held]
            )
            return _words("The words and categories that the two share", names, effects)
        if not (profile := self._profile(query)):
            return None
        names = words.spellings[profile.words]
        case = _cells(self.vectors, ints([product]), profile.words)[0]
        if isinstance(profile.learner, Trees):
            root = profile.learner.outline(0, [f"about “{name}”" for name in names], case)
            return TreeEvidence("The shopper's profile", "preference", "products", root)
        held, effects = contributions(profile.learner, case)
        return _words("The words of the shopper's profile that it has", names[held], effects[:, 0])

    def _heeded(self, query: Query) -> Query:
        if self.config.feedback or query.customer < 0:
            return query
        return replace(query, history=self.data.history(query.customer))

    def _profile(self, query: Query) -> Profile | None:
        """Learns from ratings or from choices. A visit carries no rating, so it uses choices."""
        query = self._heeded(query)
        by_ratings = self.config.ranking == "prediction" and not query.in_visit
        rated = self._from_ratings(query) if by_ratings else None
        if rated and (rated.linear.weights > 1e-5).any():  # else their ratings favour no word
            return rated
        return self._from_choices(query)

    def _from_ratings(self, query: Query) -> Profile | None:
        history = query.history
        products, ratings = history[np.flatnonzero(history.kind == RATING)[-MAX_EXAMPLES:]].ratings
        if len(products) < FEWEST_RATINGS or not self.data.rated:
            return None
        low, high = self.data.scale
        return self._learn(products, (ratings - low) / (high - low), len(products), rated=True)

    def _from_choices(self, query: Query) -> Profile | None:
        history = query.history
        liked, interest = query.liked(self.data.scale, self.config.days(self.data))
        if not len(liked):
            return None
        rejected = history.product[history.kind >= RATING][-MAX_EXAMPLES:]
        rejected = np.setdiff1d(rejected, liked)
        passed = np.setdiff1d(self.background, np.r_[liked, rejected])
        latest = top(interest, MAX_EXAMPLES)
        # A product that they turned down says more than one that they may never have seen.
        products = np.concatenate([liked[latest], rejected, rejected, passed])
        targets = np.zeros(len(products), np.float32)
        targets[: len(latest)] = interest[latest] / interest.max()
        return self._learn(products, targets, len(latest) + len(rejected), rated=False)

    def _learn(self, products: Ints, targets: Floats, own: int, rated: bool) -> Profile:
        """Fits a profile. The first `own` products are the shopper's, and supply the words."""
        config, words = self.config, self.data.catalogue.words
        known = distinct(words.counts[products[:own]].indices)
        known = known[self.shared[known]]
        counts = _cells(words.counts, products, known)
        chosen = known[select(config.selection, counts, words.idf[known], targets, config.features)]
        cases, column = _cells(self.vectors, products, chosen), floats(targets)[:, None]
        learner: Learner
        learner = linear = Ridge.fit(cases, column, ridge=2)
        if config.learner == "tree":
            learner = Trees.fit(cases, column, depth=4, leaf=2, damping=3)
        elif config.learner == "naive-bayes":
            learner = NaiveBayes.fit(cases, column)
        elif config.learner == "network":
            learner = Network.fit(cases, column, units=4, steps=100, decay=0.1, seed=self.seed)
        liked = targets >= targets.mean() - 1e-6
        return Profile(chosen, linear, learner, products[liked], cases[liked], rated)

    def _on_scale(self, shares: Floats) -> Floats:
        low, high = self.data.scale
        return floats(low + shares * (high - low))


def _only_product(query: Query) -> int | None:
    """The one product that is all we know of the shopper, if it pleased them."""
    history = query.history
    met = np.concatenate([history.product, query.viewed, query.basket])
    if len(met) and (met == met[0]).all() and (history.kind < RATING).all():
        return int(met[0])
    return None


def _cells(matrix: Sparse, rows: Ints, columns: Ints) -> Floats:
    """`matrix[rows][:, columns]`, dense."""
    place = np.full(matrix.shape[1], -1, np.int32)
    place[columns] = np.arange(len(columns))
    part = matrix[rows]
    cells = np.zeros((len(rows), len(columns) + 1), np.float32)
    cells[row_numbers(part), place[part.indices]] = part.data
    return cells[:, :-1]


def _words(title: str, names: Strings, effects: Floats) -> Contributions | None:
    order = [at for at in top(effects, len(effects)) if effects[at]]
    parts = [Part(str(names[at]), -1, float(effects[at])) for at in order]
    return Contributions(title, parts) if parts else None
