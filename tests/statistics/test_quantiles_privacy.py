"""On neighbouring data, the scores of every choice move by no more than was charged."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from making import exact, spec_of

from hushtable.curator.mechanisms.ranks import Numbers, Quantiles, Ranks, Reaches, joint_span
from hushtable.curator.mechanisms.winners import Contest, OneByOne, StableWinners
from hushtable.curator.tally import Level, Tally
from hushtable.privacy.costs import Cost
from hushtable.statistics.subject import Subject

COLUMNS = "x = { range = [0, 9], integer = true }\ng = { values = ['a', 'b'] }"
PERSON = "epsilon = 1\nperson = 'id'\nmax_rows = 2"
ONE = Cost(epsilon=Fraction(1))
LEVELS = [tuple(Fraction(n, 10) for n in tenths) for tenths in [(5,), (9,), (1, 5, 8), (0, 3, 7, 10)]]
SETTINGS = {
    "rows": ("epsilon = 1", "by = ['g']"),
    "people": (PERSON, "by = ['g']"),
    "totals": (PERSON, "by = ['g']\nper_person = [0, 9]"),
    "replace": ("epsilon = 1", "[public]\nrows = 13"),
    "replace between groups": ("epsilon = 1", "by = ['g']\n[public]\nrows = 13"),
}


def neighbours(spec, tallies):
    rng = np.random.default_rng(0)

    def rows(count, people):
        x = rng.choice([*map(str, range(10)), "", "99"], count)
        return pd.DataFrame({"id": rng.choice(people, count), "x": x, "g": rng.choice(list("aabz"), count)})

    for _ in range(4):
        common = rows(12, range(8))
        first = pd.concat([common, rows(1, [98])]) if spec.unit.replaces else common
        second = pd.concat([common, rows(rng.integers(1, 6) if spec.privacy.person else 1, [99])])
        yield exact(spec, first, tallies), exact(spec, second, tallies)


def moved(first, second):
    return int(np.ptp(np.subtract(first, second)))


@pytest.mark.parametrize("setting", SETTINGS)
def test_quantile_scores_move_within_the_charge(setting):
    privacy, keys = SETTINGS[setting]
    subject = Subject(spec_of(COLUMNS, f"[statistics.m]\nmedian = 'x'\n{keys}", privacy=privacy), "m")
    numbers, unit, losses = Numbers(subject.rows, subject.grid(), subject.shape), subject.spec.unit, []
    for first, second in neighbours(subject.spec, [numbers.tally]):
        pairs = list(zip(numbers.ranks(first), numbers.ranks(second), strict=True))
        for levels in LEVELS:
            reaches, margin = Reaches(numbers, levels, None, ONE), 2 * unit.row_weight
            for question, scores in [
                (Quantiles(numbers, levels, ONE), lambda ranks, level: ranks.each_of(10).distance(level)),
                (reaches, lambda ranks, level, r=reaches, m=margin: r.scores(ranks, 4, level, m)),
            ]:
                spans = (
                    Fraction(moved(scores(a, q), scores(b, q)), q.denominator)
                    for a, b in pairs
                    for q in levels
                )
                losses.append(question.rate(unit) * sum(spans))
    assert Fraction(1, 2) <= max(losses) <= 1


def test_the_joint_span_holds_for_every_added_row_and_is_reached():
    rng, places = np.random.default_rng(0), np.arange(8)
    for levels in LEVELS:
        spans = []
        for _ in range(40):
            weights, inset = rng.integers(0, 9, 8) * rng.integers(0, 2, 8), int(rng.integers(0, 30))
            for added in places:
                pair = [
                    Ranks(places, np.append(0, each.cumsum()))
                    for each in (weights, weights + (places == added))
                ]
                spans.append(0)
                for q in levels:
                    scores = (ranks.each_of(8).distance(q, inset * ((q == 0) - (q == 1))) for ranks in pair)
                    spans[-1] += Fraction(moved(*scores), q.denominator)
        assert joint_span(levels) - (0 in levels) <= max(spans) <= joint_span(levels)


@pytest.mark.parametrize("places", [[], [0], [7], [0, 1, 4, 7], [2, 3, 5]])
def test_runs_give_each_place_its_own_score(places):
    ranks = Ranks(np.array(places, int), np.arange(len(places) + 1) ** 2)
    runs, level = ranks.runs_in(8), Fraction(1, 3)
    assert runs.distance(level).repeat(runs.lengths).tolist() == ranks.each_of(8).distance(level).tolist()


@pytest.mark.parametrize("setting", ["rows", "people", "replace between groups"])
def test_votes_and_leads_move_within_the_charge(setting):
    privacy, keys = SETTINGS[setting]
    spec = spec_of(COLUMNS, f"[statistics.t]\ntop = 'x'\n{keys}", privacy=privacy)
    contest, losses = Contest(Tally(by=(Level("g"), Level("x"))), 10, 1), []
    stable = StableWinners(contest, "stability", ONE)
    for pair in neighbours(spec, [contest.votes]):
        first, second = map(contest.counts, pair)
        losses.append(sum(map(moved, first, second)) / OneByOne(contest, "exponential", ONE).scale(spec.unit))
        assert np.abs(stable.leads(first) - stable.leads(second)).sum() <= stable.scale(spec.unit)
    assert Fraction(1, 2) <= max(losses) <= 1
