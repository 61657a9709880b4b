"""Noisy counts of a graph.

Neighbours: one node with all its links, or one link, is added or removed, among graphs that lie inside the
public graph and keep to the degree limit. A node with no link is not counted.
Cost: `cost`. Source: see `calibrate`; the sensitivities are argued at each kind.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import numpy as np

from hushtable.arrays import Integers
from hushtable.curator.mechanisms.question import Exact
from hushtable.curator.meter import Meter
from hushtable.curator.public_graph import PublicGraph
from hushtable.curator.tally import Grid, Tally
from hushtable.measurement import Measurement
from hushtable.plan.graph import DEGREE, MOST, TRIANGLES
from hushtable.privacy.calibration import Sensitivity
from hushtable.privacy.costs import Cost

_DEGREE, _TRIANGLES = (
    Grid(column=name, low=Fraction(0), step=Fraction(1), steps=MOST) for name in (DEGREE, TRIANGLES)
)
NODES_BY_DEGREE, ALL_TRIANGLES = Tally(by=(_DEGREE,)), Tally(product=(_TRIANGLES,))


@dataclass(frozen=True, kw_only=True)
class LinkLimits:
    """The public facts that bound what one unit can change."""

    protects_node: bool
    graph: PublicGraph | None
    max_degree: int | None

    def moved(
        self, own: Callable[[Integers], Integers], by_link: Callable[[Integers], Integers]
    ) -> int | None:
        """The most that one unit moves a sum over nodes; None where nothing bounds it.

        Given the most links that a node can have, `own` bounds what it adds by appearing, and `by_link` what
        one more link at it changes. Neither falls as that number grows.
        """
        limit = np.array([self.max_degree or MOST])
        if self.graph is None:
            if not self.protects_node:
                return 2 * int(by_link(limit)[0])
            return self.max_degree and int(own(limit)[0]) + self.max_degree * int(by_link(limit)[0])
        ends, most_links = self.graph.ends, np.minimum(self.graph.degrees, limit)
        changes = by_link(most_links)[ends]
        if not self.protects_node:
            return int(changes.sum(0).max(initial=0))
        friends = np.zeros(len(most_links), np.int64)
        np.add.at(friends, ends.ravel(), changes[::-1].ravel())
        return int((own(most_links) + np.minimum(friends, limit * changes.max(initial=0))).max(initial=0))


@dataclass(frozen=True, kw_only=True)
class GraphCount:
    """`edges` holds k for degree_above, and the edges between the bins for degrees."""

    kind: Literal["edges", "triangles", "degree_above", "degrees"]
    edges: tuple[int, ...]
    limits: LinkLimits
    cost: Cost

    def sensitivity(self) -> Sensitivity | None:
        """None where it is unbounded. Public facts narrow the noise, and never switch it off."""
        moves = self._l1()
        if moves is None:
            return None
        moves = max(moves, 1)
        if self.kind != "degrees":
            return Sensitivity.each(moves)
        # The nodes that enter bins are one non-negative vector, and those that leave them another.
        entering = self.limits.moved(np.ones_like, np.ones_like) or 1
        leaving = self.limits.moved(np.zeros_like, self._may_leave_a_bin) or 0
        return Sensitivity(l1=moves, l2_squared=min(moves**2, entering**2 + leaving**2))

    def exact(self, exact: Exact) -> Integers:
        if self.kind == "triangles":
            return exact.totals(ALL_TRIANGLES)
        nodes = exact.groups(NODES_BY_DEGREE)
        [degrees] = nodes.keys
        if self.kind == "edges":
            return np.asarray(degrees @ nodes.totals // 2)
        if self.kind == "degree_above":
            return np.asarray(nodes.totals[degrees > self.edges[0]].sum())
        bins = np.zeros(len(self.edges) + 1, np.int64)
        np.add.at(bins, np.searchsorted(self.edges, degrees, "right"), nodes.totals)
        return bins

    def answer(self, exact: Exact, meter: Meter) -> Measurement:
        sensitivity = self.sensitivity()
        if sensitivity is None or self.limits.protects_node != (exact.unit.protects == "node"):
            raise ValueError("This count has no bounded sensitivity.")
        values, noise = meter.perturb(self.exact(exact), sensitivity, self.cost)
        return Measurement(kind=self.kind, columns=(), values=values, noise=noise, cost=self.cost)

    def _l1(self) -> int | None:
        limits = self.limits
        match self.kind:
            case "edges":
                return limits.moved(np.zeros_like, np.ones_like) if limits.protects_node else 1
            case "triangles":
                # Those at a node are pairs of its friends; those at a link are shared friends.
                bounds = [] if limits.graph is None else [limits.graph.most_triangles]
                if most := limits.max_degree:
                    bounds.append(most * (most - 1) // 2 if limits.protects_node else most - 1)
                return min(bounds, default=None)
            case "degree_above":
                # Only a node that can have more than k links can cross that line: the one added, or a friend.
                def may_cross(most_links: Integers) -> Integers:
                    return (most_links > self.edges[0]).astype(np.int64)

                return limits.moved(may_cross, may_cross)
            case "degrees":
                # A friend enters one bin and may leave another; the node added only enters.
                return limits.moved(np.ones_like, lambda most_links: 1 + self._may_leave_a_bin(most_links))

    def _may_leave_a_bin(self, most_links: Integers) -> Integers:
        return (most_links >= min((edge for edge in self.edges if edge > 1), default=MOST + 1)).astype(
            np.int64
        )
