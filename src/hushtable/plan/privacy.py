"""The [privacy] section: the budget, and who is protected."""

from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, Literal, Self

from pydantic import PlainValidator, model_validator

from hushtable.plan.fields import PRIVATE, Fault, Number, Section, Text, whole_number
from hushtable.privacy.costs import Budget

MAX_ROWS_LIMIT = 1_000_000
_LEAST_SAMPLE = Decimal("0.0001")
_LIMITS = {"epsilon": (Decimal("1e-6"), Decimal("1e6")), "rho": (Decimal("1e-12"), Decimal("1e12"))}


def _limit(given: Any) -> int | Literal["private"]:
    return "private" if given == PRIVATE else whole_number(given)


class Privacy(Section):
    epsilon: Number | None = None
    delta: Number = Decimal(0)
    rho: Number | None = None
    person: Text | None = None
    max_rows: Annotated[int | Literal["private"] | None, PlainValidator(_limit)] = None
    sample: Number | None = None
    account: Text | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.epsilon is None) == (self.rho is None):
            raise Fault("epsilon", "give either epsilon or rho. If in doubt, give epsilon = 1.")
        for key, (least, most) in _LIMITS.items():
            if (amount := getattr(self, key)) is not None and not least <= amount <= most:
                raise Fault(key, f"give a positive number from {least:e} to {most:e}.")
        if not 0 <= self.delta < 1:
            raise Fault("delta", "give a small probability, below 1, such as 1e-6; or leave it out.")
        if self.sample is not None and not _LEAST_SAMPLE <= self.sample < 1:
            raise Fault("sample", f"give the chance of keeping each person, from {_LEAST_SAMPLE} to below 1.")
        if self.sample and self.rho:
            raise Fault("sample", "sampling does not lower rho. Give epsilon, with a delta if you like.")
        if self.person and self.max_rows is None:
            raise Fault(
                "max_rows", "a person column needs a limit on each person's rows, such as max_rows = 5."
            )
        if self.max_rows is not None and not self.person:
            raise Fault(
                "person", 'max_rows needs the column that says whose row it is, such as person = "id".'
            )
        if isinstance(self.max_rows, int) and self.max_rows > MAX_ROWS_LIMIT:
            raise Fault("max_rows", f"give at most {MAX_ROWS_LIMIT:,}.")
        return self

    @property
    def chance(self) -> Fraction:
        """Of a person being in the sample."""
        return Fraction(self.sample or 1)

    @property
    def budget(self) -> Budget:
        return Budget(
            epsilon=None if self.epsilon is None else Fraction(self.epsilon),
            rho=None if self.rho is None else Fraction(self.rho),
            delta=Fraction(self.delta),
        )
