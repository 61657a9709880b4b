"""The `fourier` method of Barak, Chaudhuri, Dwork, Kale, McSherry and Talwar (2007)."""

from hushtable.tables.fourier.method import (
    estimate,
    measure,
    predicted_error,
    predicted_margins,
    questions,
    reads,
)

__all__ = ["estimate", "measure", "predicted_error", "predicted_margins", "questions", "reads"]
