"""`ht.LinearRegression`: an estimator in scikit-learn's manner, which does not need scikit-learn."""

import hashlib
import os
import sys
from dataclasses import dataclass, field, fields
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from hushtable.api.budget import SharedBudget, Spend
from hushtable.api.scaling import scaled_design
from hushtable.arrays import Floats
from hushtable.curator.regression.matrices import Scaling, cells_of
from hushtable.errors import DataError, HushtableError, PlanError, suggestion
from hushtable.pipeline.fitting import fit_arrays
from hushtable.plan.loading import build_plan
from hushtable.plan.spec import Spec
from hushtable.privacy.amounts import parse_amount
from hushtable.statistics.regression.methods import DEFAULT, Method, method_named

_TITLE = "LinearRegression"


class NotFitted(HushtableError, ValueError, AttributeError):
    """The model was used before `fit`."""


@dataclass(kw_only=True, eq=False, repr=False)
class LinearRegression:
    """Least squares under differential privacy, which protects each row of X and y. Every `fit` spends.

    A fit spends `epsilon` (with `delta`), `rho`, or a `share` of the whole. It draws on a shared `budget`, or
    on an `account` of the `ledger` at a path. With neither, nothing adds the fits up.

    X is clipped to `x_range=(low, high)`, each a number or one for each column; or its rows are shortened to
    a length of `x_norm`. y is clipped to `y_range`. Rows with a missing number are skipped. `method` may also
    be "output", "objective" or "posterior", which take a `ridge`.

    A fit sets `coef_` and `intercept_`, and their 95% intervals `coef_interval_` and `intercept_interval_`,
    which are NaN where the method has none. `swamped_` says that the noise swamps the data.
    """

    epsilon: float | None = None
    delta: float | None = None
    rho: float | None = None
    share: float | None = None
    x_range: Any = None
    x_norm: float | None = None
    y_range: Any = None
    fit_intercept: bool = True
    method: str = DEFAULT
    ridge: float | None = None
    budget: SharedBudget | None = None
    ledger: str | os.PathLike[str] | None = None
    account: str | None = None

    coef_: Floats = field(init=False)
    intercept_: float = field(init=False)

    def fit(self, X: object, y: object) -> Self:
        rows, targets = cells_of(X, "X", 2), cells_of(y, "y", 1)
        design, scaling = scaled_design(
            rows.shape[1],
            x_range=self.x_range,
            x_norm=self.x_norm,
            y_range=self.y_range,
            intercept=bool(self.fit_intercept),
        )
        _check_lengths(rows, targets)
        budget = self._budget()
        spec = self._spec(budget)
        method = method_named(self.method, self.ridge, spec.unit, "")(
            name=_TITLE,
            share=Fraction(1),
            design=design,
            unit=spec.unit,
            ridge=None if self.ridge is None else parse_amount(self.ridge, "ridge"),
        )
        if method.needs_delta and not spec.privacy.delta:
            raise PlanError(f'method: "{self.method}" needs a delta. Give one, such as delta=1e-6.')
        release = partial(fit_arrays, spec, method, scaling, rows, targets)
        fit = budget.spend(_digest(spec, method, scaling), spec.privacy.budget, release)
        lines = fit.in_units(scaling.origin, scaling.unit)
        self.intercept_, self.coef_ = float(lines[0, 0]), lines[0, 1:]
        self.intercept_interval_, self.coef_interval_ = lines[1:, 0], lines[1:, 1:].T
        self.swamped_ = fit.is_swamped
        self.n_features_in_ = design.numbers
        vars(self).pop("feature_names_in_", None)
        if names := _names(X):
            self.feature_names_in_ = np.array(names, object)
        return self

    def predict(self, X: object) -> Floats:
        """X is not clipped here. Predictions are as private as the rows that they are made for."""
        if not hasattr(self, "coef_"):
            raise NotFitted("This LinearRegression is not fitted yet. Call fit(X, y) first.")
        rows, names = cells_of(X, "X", 2), _names(X)
        if rows.shape[1] != len(self.coef_) or (
            names and names != list(getattr(self, "feature_names_in_", names))
        ):
            raise DataError(f"X must have the {len(self.coef_)} columns of the fit, in the same order.")
        return np.asarray(rows.astype(np.float64, copy=False) @ self.coef_ + self.intercept_)

    def score(self, X: object, y: object) -> float:
        """R squared, over the complete rows. It has no noise: do not publish it if those rows are private."""
        predicted, targets = self.predict(X), cells_of(y, "y", 1).astype(np.float64)
        _check_lengths(predicted, targets)
        kept = np.isfinite(predicted) & np.isfinite(targets)
        spread = targets[kept].var() if kept.any() else 0.0
        return float(1 - np.mean((targets[kept] - predicted[kept]) ** 2) / spread) if spread else np.nan

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.init}

    def set_params(self, **params: object) -> Self:
        known = self.get_params()
        for name in params.keys() - known.keys():
            raise PlanError(f"{name}: LinearRegression has no such parameter. {suggestion(name, known)}")
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        """Only scikit-learn calls this, so it is already loaded."""
        utils = sys.modules["sklearn.utils"]
        return utils.Tags(
            estimator_type="regressor",
            target_tags=utils.TargetTags(required=True),
            regressor_tags=utils.RegressorTags(poor_score=True),
            input_tags=utils.InputTags(allow_nan=True),
            non_deterministic=True,
        )

    def __repr__(self) -> str:
        given = (
            each.name for each in fields(self) if each.init and getattr(self, each.name) is not each.default
        )
        return f"LinearRegression({', '.join(f'{name}={getattr(self, name)!r}' for name in given)})"

    def _budget(self) -> SharedBudget:
        if self.budget is not None:
            if not isinstance(self.budget, SharedBudget) or self.ledger or self.account:
                raise PlanError("budget: give an ht.SharedBudget, and leave out ledger and account.")
            return self.budget
        if self.ledger is not None:
            return SharedBudget(ledger=self.ledger, account=self.account, again=True)
        if self.account is not None:
            raise PlanError("account: an account belongs to a ledger. Give that ledger's path with ledger=.")
        return SharedBudget(epsilon=self.epsilon, delta=self.delta, rho=self.rho)

    def _spec(self, budget: SharedBudget) -> Spec:
        amounts = budget.privacy(
            Spend(epsilon=self.epsilon, delta=self.delta, rho=self.rho, share=self.share)
        )
        account = {} if budget.account is None else {"account": budget.account}
        return build_plan({"title": _TITLE, "privacy": amounts | account}, Path())


def _check_lengths(rows: np.ndarray, targets: np.ndarray) -> None:
    if len(rows) != len(targets):
        raise DataError("X and y must have the same number of rows. Nothing was spent.")


def _names(frame: object) -> list[str]:
    names = list(getattr(frame, "column_names", getattr(frame, "columns", [])))
    return names if all(isinstance(name, str) for name in names) else []


def _digest(spec: Spec, method: Method, scaling: Scaling) -> str:
    """What the ledger knows these settings by."""
    bounds = scaling.low.tolist(), scaling.high.tolist(), scaling.unit.tolist()
    return hashlib.sha256(repr((spec.digest(), method, bounds)).encode()).hexdigest()
