"""The `optimal` method: measure once with the least noise, estimate without bias, then fit one population."""

from hushtable.tables.optimal.method import (
    estimate,
    measure,
    predicted_error,
    predicted_margins,
    questions,
    reads,
)

__all__ = ["estimate", "measure", "predicted_error", "predicted_margins", "questions", "reads"]
