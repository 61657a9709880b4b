"""Links, triangles and degrees of a graph."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from hushtable.curator.mechanisms.graphs import ALL_TRIANGLES, NODES_BY_DEGREE, GraphCount, LinkLimits
from hushtable.curator.mechanisms.question import Ask, Exact
from hushtable.curator.public_graph import public_graph
from hushtable.curator.tally import Tally
from hushtable.errors import PlanError
from hushtable.figures import Statistic
from hushtable.intervals import margin
from hushtable.measurement import Measurement
from hushtable.part import Costs, Forecast
from hushtable.plan.columns import Column
from hushtable.privacy.calibration import Noise, Sensitivity, calibrate
from hushtable.privacy.costs import Cost
from hushtable.statistics.part import StatisticsPart
from hushtable.statistics.subject import Subject
from hushtable.statistics.totals import possible


def parts(subjects: Sequence[Subject]) -> Iterator["GraphPart"]:
    spec = subjects[0].spec
    limits = LinkLimits(
        protects_node=spec.unit.protects == "node",
        graph=public_graph(spec),
        max_degree=spec.public.max_degree,
    )
    return (GraphPart(subject, limits) for subject in subjects)


class GraphPart(StatisticsPart):
    def __init__(self, subject: Subject, limits: LinkLimits) -> None:
        super().__init__(subject)
        asked = subject.asked
        edges = tuple(map(int, asked.degrees[1:-1])) if asked.degrees else (asked.degree_above or 0,)
        self._question = GraphCount(kind=asked.kind, edges=edges, limits=limits, cost=Cost())  # type: ignore[arg-type]
        sensitivity = self._question.sensitivity()
        if sensitivity is None:
            raise PlanError(
                f"{self.name}: one {subject.spec.unit.protects} could change this without limit. Under "
                '[public], give graph = "FILE", a public graph that holds every private link, or max_degree, '
                "a known limit on anyone's links."
            )
        self._sensitivity: Sensitivity = sensitivity

    def subject(self) -> list[Tally]:
        return [ALL_TRIANGLES if self.lead.asked.triangles else NODES_BY_DEGREE]

    def fixed_noise(self, costs: Costs) -> list[Noise]:
        return [calibrate(self._sensitivity, costs[self.name])]

    def forecast(self, subject: Subject, costs: Costs, rows: float | None) -> Forecast:
        error = margin(calibrate(self._sensitivity, costs[self.name]), 1.0)
        return Forecast(description=self._title(), error=error, notes=[self._fact_used()])

    def measure(self, costs: Costs, ask: Ask) -> None:
        ask(replace(self._question, cost=costs[self.name]))

    def results(self, measurements: Sequence[Measurement], truth: Exact | None) -> list[Statistic]:
        [noisy], asked = measurements, self.lead.asked
        value, low, high = possible(noisy.scaled, margin(noisy.added, 1.0), 1.0, 0, np.inf)
        further, notes = {}, [self._fact_used()]
        if asked.degrees:
            bins = Column.model_validate({"bins": asked.degrees, "integer": True, "other": False})
            further = {"degree": bins.labels}
            notes.append("People with no link are not counted. The end bins take in any fewer or more links.")
        notes += ["Links outside the public graph are left out."] * bool(self._question.limits.graph)
        true = None if truth is None else self._question.exact(truth).astype(float)
        statistic = self.lead.result(
            (), self._title(), value=value, low=low, high=high, true=true, further=further, notes=notes
        )
        return [statistic]

    def _title(self) -> str:
        asked = self.lead.asked
        return {
            "edges": "Number of links",
            "triangles": "Number of triangles",
            "degree_above": f"Number of people with more than {asked.degree_above} links",
            "degrees": "Number of people, by their number of links",
        }[asked.kind]

    def _fact_used(self) -> str:
        """Which public fact bounds the noise, and what the bound would be without it."""
        limits, unit = self._question.limits, "person" if self._question.limits.protects_node else "link"
        sentence = (
            f"One {unit} can change this by at most {self._sensitivity.l1:,}, and the noise is in proportion."
        )
        facts = {
            "the public graph": replace(limits, graph=None),
            "the limit on links": replace(limits, max_degree=None),
        }
        facts["either public fact"] = replace(limits, graph=None, max_degree=None)
        for fact, without in facts.items():
            looser = replace(self._question, limits=without).sensitivity()
            if looser is None or looser.l1 > self._sensitivity.l1:
                otherwise = f"it would be {looser.l1:,}" if looser else "there would be no bound"
                return f"{sentence} Without {fact} {otherwise}."
        return f"{sentence} That needs no public fact."
