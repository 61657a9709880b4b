"""The commonest level of a column, or the k commonest in order."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hushtable.arrays import Integers
from hushtable.curator.mechanisms.question import Ask, Exact
from hushtable.curator.mechanisms.winners import ABSTAINED, Contest, NoisyMax, OneByOne, StableWinners
from hushtable.curator.tally import Level, Tally
from hushtable.errors import PlanError
from hushtable.figures import Statistic
from hushtable.measurement import Measurement
from hushtable.part import Costs, Forecast
from hushtable.plan.columns import FoundColumn
from hushtable.privacy.winners import METHODS, method_named
from hushtable.sampling_error import NOISE_ALONE
from hushtable.statistics.part import StatisticsPart
from hushtable.statistics.subject import Subject

_Question = OneByOne | NoisyMax | StableWinners
_QUESTIONS: Mapping[str, type[_Question]] = {
    "permute-and-flip": OneByOne,
    "exponential": OneByOne,
    "laplace": NoisyMax,
    "gaussian": NoisyMax,
    "stability": StableWinners,
}
# The lead, in scales of the noise, that loses to one rival 5% of the time. At a lead of x that chance is
# exp(-x) / 2, 1 / (1 + exp(x)), (1 + x / 2) exp(-x) / 2, Phi(-x / sqrt 2), and past a threshold exp(-x) / 2.
_LEADS = {
    "permute-and-flip": math.log(10),
    "exponential": math.log(19),
    "laplace": 3.2718,
    "gaussian": 2.3262,
    "stability": math.log(10),
}
_LEAD_NOTE = "That is over one close rival; each further one adds a little."
_NOISY_NOTE = "Where counts are close, noise may name a level that is not the commonest."
_STABLE_NOTE = "A level that is named is exactly right."
_ABSTAINING = "An empty value means that the lead was not clear."
_SAMPLE_NOTE = "This is the order in the sample. Where counts are close, the order for everyone may differ."


def parts(subjects: Sequence[Subject]) -> Iterator["TopPart"]:
    return map(TopPart, subjects)


class TopPart(StatisticsPart):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self._method = method_named(subject.asked.method or "permute-and-flip", f"{subject.key}.method")
        self.needs_delta = [subject.key] * (self._method == "stability")
        self.needs_rho = [subject.key] * (self._method == "gaussian")

        column, self._k = subject.spec.columns[subject.column], subject.asked.k or 1
        # Among values that were found, (other) is a heap of rare ones, and never a winner.
        is_found = column.is_private or isinstance(column, FoundColumn)
        self._labels = column.labels[: column.size if column.other and not is_found else column.declared]
        if self._k > len(self._labels) and not is_found:
            raise PlanError(
                f'{subject.key}.k: "{subject.column}" has only {len(self._labels):,} levels to choose from. '
                "Give a k of at most that."
            )
        votes = replace(subject.rows, by=(*subject.rows.by, Level(subject.column)))
        self._contest = Contest(votes, len(self._labels), min(self._k, len(self._labels)))

    def subject(self) -> list[Tally]:
        return [self._contest.votes]

    def predicted_errors(self, costs: Costs) -> Mapping[str, float]:
        """The scale of the noise, in rows."""
        if self.needs_rho and costs[self.name].is_pure:
            return {self.name: math.inf}
        unit, as_asked = self.lead.spec.unit, replace(self._contest, k=self._k)
        return {self.name: float(self._question(as_asked, costs).scale(unit) / unit.row_weight)}

    def forecast(self, subject: Subject, costs: Costs, rows: float | None) -> Forecast:
        unit = subject.spec.unit
        question = self._question(replace(self._contest, k=self._k), costs)
        lead = _LEADS[self._method] * float(question.scale(unit))
        if isinstance(question, StableWinners):
            lead += question.threshold(unit, math.prod(subject.shape))
        return Forecast(
            description=self._title(),
            error=math.ceil(lead / unit.row_weight / subject.chance),
            scale="lead",
            notes=[_LEAD_NOTE, *[NOISE_ALONE] * bool(subject.sampling)],
        )

    def measure(self, costs: Costs, ask: Ask) -> None:
        if self._labels:  # a search for private values may have found none
            ask(self._question(self._contest, costs))

    def results(self, measurements: Sequence[Measurement], truth: Exact | None) -> list[Statistic]:
        subject, true = self.lead, None
        winners = measurements[0].values if measurements else np.zeros((1, 0), np.int64)
        if truth is not None:
            true = np.argsort(-self._contest.counts(truth), axis=1, kind="stable")[:, : self._contest.k]
        statistic = subject.result(
            subject.shown(),
            self._title(),
            value=self._named(winners),
            true=None if true is None else self._named(true),
            further={"rank": [str(rank + 1) for rank in range(self._k)]} if self._k > 1 else None,
            notes=[f"Method: {METHODS[self._method]}. {self._caution()}"],
        )
        return [statistic]

    def _title(self) -> str:
        column = self.lead.column
        return f"Commonest {column}" if self._k == 1 else f"The {self._k} commonest of {column}"

    def _caution(self) -> str:
        if self.lead.sampling:
            return f"{_SAMPLE_NOTE} {_ABSTAINING if self.needs_delta else _NOISY_NOTE}"
        return f"{_STABLE_NOTE} {_ABSTAINING}" if self.needs_delta else _NOISY_NOTE

    def _question(self, contest: Contest, costs: Costs) -> _Question:
        return _QUESTIONS[self._method](contest, self._method, costs[self.name])

    def _named(self, winners: Integers) -> NDArray[np.object_]:
        """Empty where a group abstained, or there are fewer levels than places."""
        places = np.full((math.prod(self.lead.shape), self._k), ABSTAINED)
        places[:, : winners.shape[1]] = winners
        return np.array([*self._labels, ""], object).take(places).reshape(*self.lead.shape, self._k)
