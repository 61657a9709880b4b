"""The `adaptive` method: choose privately what to measure, fit a model, and count people drawn from it."""

from hushtable.tables.adaptive.method import estimate, measure, predicted_error, questions, reads

__all__ = ["estimate", "measure", "predicted_error", "questions", "reads"]
