"""The kinds of value that plans hold, and errors that name the key at fault."""

import json
import numbers
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Annotated, Any, ClassVar, NoReturn

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StrictBool,
    ValidationError,
    model_validator,
)

from hushtable.errors import PlanError, suggestion

PRIVATE = "private"
_EXPECTED = {
    "missing": "this is needed",
    "bool_type": "give true or false, without quotes",
    "string_type": "give text, in quotes",
    "tuple_type": "give a list, in [square brackets]",
    "dict_type": "give a section of keys and values",
    "model_type": "give a section of keys and values",
}


class Fault(ValueError):
    """A fault at `key`, inside the section that is being checked."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)
    elsewhere: ClassVar[Mapping[str, str]] = {}
    """Keys that people put here, and the advice for each."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given if isinstance(given, Mapping) else ():
            if key not in known:
                raise Fault(str(key), f"unknown key. {cls.elsewhere.get(key) or suggestion(str(key), known)}")
        return given


def number(given: Any) -> Decimal:
    """A finite number, exactly as it was written: 0.1 is one tenth."""
    if isinstance(given, bool) or not isinstance(given, numbers.Real | Decimal):
        raise ValueError("give a number, without quotes.")
    value = Decimal(str(given if isinstance(given, numbers.Integral | Decimal) else float(given)))
    if not value.is_finite() or (value and abs(value.adjusted()) > 100) or len(value.as_tuple().digits) > 101:
        raise ValueError("give a finite number, of a size between 1e-100 and 1e100.")
    return value


def _positive(value: Decimal) -> Decimal:
    if value <= 0:
        raise ValueError("give a number above 0.")
    return value


def whole_number(given: Any) -> int:
    value = number(given)
    if value != value.to_integral_value() or value < 1:
        raise ValueError("give a whole number, 1 or more.")
    return int(value)


def text(given: str) -> str:
    if "\0" in given or not given.encode(errors="replace").decode() == given:
        raise ValueError("text cannot hold a NUL or half a Unicode pair.")
    return given


def interval(given: Any) -> tuple[Decimal, Decimal]:
    if not isinstance(given, list | tuple) or len(given) != 2:
        raise ValueError("give [low, high].")
    low, high = map(number, given)
    if float(low) >= float(high):
        example = f"[{high}, {low}]" if float(high) < float(low) else "[0, 100]"
        raise ValueError(f"the low end must be below the high end, as in {example}.")
    return low, high


def listed(given: Any) -> Any:
    """One name stands for a list of one."""
    return [given] if isinstance(given, str) else given


def first_repeat(items: Iterable[Any]) -> Any:
    seen = set()
    for item in items:
        if item in seen:
            return item
        seen.add(item)
    return None


def raise_first(error: ValidationError) -> NoReturn:
    first = error.errors(include_url=False)[0]
    place, cause = (
        [str(step) for step in first["loc"] if not isinstance(step, int)],
        first.get("ctx", {}).get("error"),
    )
    if isinstance(cause, Fault):
        place.append(cause.key)
    message = (
        str(cause)
        if cause
        else _EXPECTED.get(first["type"], first["msg"].replace("Input should be", "give")) + "."
    )
    visible = (step if step.strip() and step.isprintable() else json.dumps(step) for step in place)
    raise PlanError(f"{'.'.join(visible) or 'plan'}: {message}") from None


Flag = StrictBool
Text = Annotated[str, AfterValidator(text)]
Names = Annotated[tuple[Text, ...], BeforeValidator(listed)]
Number = Annotated[Decimal, BeforeValidator(number)]
Positive = Annotated[Number, AfterValidator(_positive)]
Whole = Annotated[int, BeforeValidator(whole_number)]
Interval = Annotated[tuple[Decimal, Decimal], BeforeValidator(interval)]
