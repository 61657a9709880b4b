"""The holder of the private rows. It scans them, and sells noisy answers up to what was charged."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from fractions import Fraction
from typing import Self

import numpy as np

from hushtable.arrays import Floats, Integers
from hushtable.curator.aggregates import Aggregates
from hushtable.curator.engines import bare, start_engine
from hushtable.curator.mechanisms.question import Ask, Exact, Question
from hushtable.curator.meter import Meter
from hushtable.curator.sampling import draw_sample
from hushtable.curator.scan import scan
from hushtable.curator.sources.files import Files
from hushtable.curator.sources.opening import open_rows
from hushtable.curator.tally import Aggregate, Setting, Tally
from hushtable.curator.unlimited import unlimited_sums
from hushtable.errors import PlanError
from hushtable.measurement import Measurement
from hushtable.noise import SECURE, Randomness, Seeded
from hushtable.plan.spec import Spec
from hushtable.privacy.costs import ZERO, Cost


class Curator:
    """`data` is a path or a frame. Until `allow` is called no question can be paid for."""

    def __init__(self, spec: Spec, data: object) -> None:
        self._spec = spec
        self._data = data
        self._exact = Aggregates(spec.unit)
        self._meter = Meter(Cost(), SECURE)
        self.measurements: list[Measurement] = []

    def __enter__(self) -> Self:
        self._engine = start_engine(self._data, self._spec)
        try:
            if self._spec.privacy.sample and self._engine.logs_queries:
                raise PlanError(
                    "privacy.sample: Spark's event log would hold the key of the secret sample. "
                    "Start the session with spark.eventLog.enabled=false. Nothing was spent."
                )
            self._rows = open_rows(bare(self._data), self._spec, self._engine)
        except BaseException:
            self._engine.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.close()

    def scan(self, spec: Spec, tallies: Sequence[Aggregate]) -> None:
        """Read the rows as `spec` describes them, unless the last scan already has these tallies."""
        if spec != self._spec or not all(map(self._exact.holds, tallies)):
            exact = self._rows.read(lambda source: scan(self._engine, source, spec, tallies))
            exact.inherit_holders(self._exact)
            self._exact = exact
            self._spec = spec

    def digest(self, subject: Iterable[Aggregate]) -> bytes:
        """For the ledger alone, which salts it."""
        return self._exact.digest(subject)

    def may_doubt(self, setting: Setting) -> bool:
        """From the header alone."""
        return setting != "decimal" or (isinstance(self._rows, Files) and self._rows.marks != "settled")

    def confirms(self, tally: Tally, stated: Integers) -> bool:
        """Whether a public fact about the whole data is true."""
        return np.array_equal(self._exact.totals(tally), stated)

    def allow(self, allowance: Cost, least_sigma_squared: Fraction = ZERO) -> None:
        self._meter = Meter(allowance, self._randomness(), least_sigma_squared)

    @contextmanager
    def sampling(self) -> Iterator[None]:
        """Scans inside this see one secret sample, where the plan asks for one. Enter it after `allow`."""
        everyone, spec = self._rows, self._spec
        if not spec.privacy.sample:
            yield
            return
        key = self._meter.draw(Cost(), lambda source: source.read(32))
        with ExitStack() as kept:
            self._rows = everyone.read(lambda source: draw_sample(self._engine, source, spec, key, kept))
            self._exact = Aggregates(spec.unit)
            try:
                yield
            finally:
                self._rows, self._exact = everyone, Aggregates(spec.unit)

    def asker(self, part: str) -> Ask:
        """Answers are kept in `measurements`, under the name of the part of the plan that asked."""

        def ask(question: Question) -> Measurement:
            if not type(question).__module__.startswith(f"{__package__}.mechanisms."):
                raise TypeError("The curator runs only its own mechanisms.")
            self.measurements.append(replace(question.answer(self._exact, self._meter), part=part))
            return self.measurements[-1]

        return ask

    def _randomness(self) -> Randomness:
        return SECURE


class RehearsalCurator(Curator):
    """Protects nobody: its noise follows a seed, and it shows the exact answers."""

    def __init__(self, spec: Spec, data: object, seed: int) -> None:
        super().__init__(spec, data)
        self.seed = seed

    @property
    def exact(self) -> Exact:
        return self._exact

    def unlimited(self, rows: Tally, column: str | None) -> Floats:
        return self._rows.read(lambda source: unlimited_sums(self._engine, source, self._spec, rows, column))

    def _randomness(self) -> Randomness:
        return Seeded(self.seed)
