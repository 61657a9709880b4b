"""A regression on arrays. It is charged, measured and stored as a plan is, and needs no scan."""

import numpy as np

from hushtable.curator.regression.matrices import Cells, MatrixCurator, Scaling
from hushtable.ledger import Ledger
from hushtable.measurement import unpack
from hushtable.pipeline.allocation import allocate
from hushtable.pipeline.job import Measured, silently
from hushtable.pipeline.publishing import paid_for, request_for
from hushtable.plan.spec import Spec
from hushtable.privacy.costs import Budget
from hushtable.statistics.regression.fit import Fit
from hushtable.statistics.regression.methods import Method


def fit_arrays(
    spec: Spec,
    method: Method,
    scaling: Scaling,
    x: Cells,
    y: Cells,
    ledger: Ledger,
    identity: str,
    again: bool,
) -> Fit:
    """`spec` holds the budget, the account and the title."""
    curator = MatrixCurator(x, y, method.design, scaling)

    def measure(granted: Budget) -> Measured:
        allocation = allocate([method], granted, method.needs_delta, checks=False)
        mechanism = method.mechanism(allocation.costs[method.name])
        noisy = curator.measure(mechanism, allocation.total, allocation.least_sigma_squared)
        return Measured(measurements=[noisy], spent=allocation.budget, stopped=False)

    request = request_for(spec, method.needs_delta, identity, curator.digest(), again)
    receipt = paid_for(ledger, request, measure, silently)
    [noisy] = unpack(receipt.measurements or b"")
    [fit] = method.fits(noisy, np.arange(1, method.design.size - 1))
    ledger.finish(receipt)
    return fit
