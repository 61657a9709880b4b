"""Check, charge, measure, store, write: in that order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from hushtable.curator.curator import Curator, RehearsalCurator
from hushtable.curator.doubts import ADVICE
from hushtable.curator.mechanisms.misreading import Misreading, is_misread
from hushtable.curator.mechanisms.question import Exact
from hushtable.errors import DataError
from hushtable.figures import Figures
from hushtable.ledger import Ledger, Receipt, Request
from hushtable.measurement import pack, unpack
from hushtable.pipeline.allocation import CHECK, threshold_delta
from hushtable.pipeline.causes import with_causes
from hushtable.pipeline.job import Job, Measured, Progress
from hushtable.plan.spec import Spec
from hushtable.privacy.costs import Budget, Cost
from hushtable.release import check_destination, write_release

SEEMS_MISREAD = "A column seems to be misread"
_MISREAD = (
    f"{SEEMS_MISREAD}: most of its cells fit none of the plan's levels, or many can be read in two ways, as "
    "1.234 and 01.02.2025 can. Check the plan's values against the codebook, and state `decimal` and "
    "`date_format`; `hushtable check` shows where the fault is. If cells that fit no level are expected, "
    "declare that column with other = true."
)


@dataclass(frozen=True)
class Published:
    figures: Figures
    receipt: Receipt


def publish(
    job: Job,
    data: object,
    out: Path | None,
    ledger: Ledger,
    *,
    again: bool,
    progress: Progress,
    identity: str | None = None,
) -> Published:
    """The ledger knows the plan by its digest, or else by `identity`."""
    if out:
        check_destination(out)
    progress("Reading the data")
    with Curator(job.spec, data) as curator:
        request = request_for(
            job.spec, job.thresholded, identity or job.spec.digest(), job.read(curator), again
        )
        receipt = paid_for(ledger, request, partial(job.measure, curator), progress)
    if receipt.stopped:
        raise DataError(
            f"{_MISREAD} Only a hundredth of the budget was spent; the corrected plan runs on the rest."
        )
    progress("Estimating")
    # Only what the ledger stored goes on, since another process may have finished this charge first.
    figures = job.figures(unpack(receipt.measurements or b""), receipt.budget, receipt.seed)
    _write(figures, out, progress)
    ledger.finish(receipt)
    return Published(figures, receipt)


def rehearse(job: Job, data: object, out: Path | None, *, seed: int, progress: Progress) -> Figures:
    if out:
        check_destination(out)
    progress("Reading the data")
    with RehearsalCurator(job.spec, data, seed) as curator:
        job.read(curator)
        faults = _faults(job.check(curator, Cost()), curator.exact)
        measurements = job.measure(curator, job.spec.privacy.budget, may_stop=False).measurements
        job.scan_for_figures(curator)  # the true figures are everyone's, even where a sample was measured
        progress("Estimating")
        figures = job.figures(measurements, job.spec.privacy.budget, seed, curator.exact)
        figures = with_causes(figures, job.resolved(measurements)[0], curator.unlimited)
    if any(each.part == CHECK and is_misread(each) for each in measurements):
        faults = [f"Publishing would stop. {each}" for each in faults or [_MISREAD]]
    figures = replace(figures, notes=[*faults, *figures.notes])
    _write(figures, out, progress)
    return figures


def _faults(check: Misreading, exact: Exact) -> list[str]:
    """For a rehearsal, which sees them in however few rows."""
    doubted = [setting for setting, (doubtful, proofs) in check.doubts(exact).items() if doubtful > proofs]
    faults = [f"{SEEMS_MISREAD}: it holds {ADVICE[setting]}" for setting in doubted]
    return [_MISREAD, *faults] if check.columns and check.worst_column(exact) > 0 else faults


def paid_for(
    ledger: Ledger, request: Request, measure: Callable[[Budget], Measured], progress: Progress
) -> Receipt:
    """Charge, measure and store, unless the ledger already holds the measurements."""
    receipt = ledger.charge(request)
    if receipt.measurements is not None:
        return receipt
    progress("Adding noise")
    measured = measure(receipt.budget)
    return ledger.store(receipt, pack(measured.measurements), spent=measured.spent, stopped=measured.stopped)


def request_for(spec: Spec, thresholded: Sequence[str], identity: str, digest: bytes, again: bool) -> Request:
    budget = spec.privacy.budget
    delta = threshold_delta(budget, thresholded)
    return Request(
        account=spec.privacy.account,
        unit=spec.unit,
        budget=budget if budget.rho is None else replace(budget, delta=delta),
        threshold_delta=delta,
        plan=identity,
        title=spec.title,
        data=digest,
        again=again,
    )


def _write(figures: Figures, out: Path | None, progress: Progress) -> None:
    if out:
        progress("Writing the release")
        write_release(figures, out)
