"""`check` in words. It gives counts, places and advice, and never a value from the data."""

from collections.abc import Iterator
from dataclasses import dataclass

from hushtable.curator.doubts import ADVICE, open_settings
from hushtable.curator.inspection import ColumnFit, Inspection, PeopleFit
from hushtable.plan.columns import Column
from hushtable.plan.fields import PRIVATE
from hushtable.plan.spec import Spec

_WORTH_ADVICE = 0.01


@dataclass(frozen=True, repr=False)
class Check:
    """How the data fits a plan, in exact counts. CONFIDENTIAL."""

    spec: Spec
    found: Inspection

    def lines(self) -> Iterator[str]:
        found = self.found
        yield "CONFIDENTIAL: these are exact counts, for the data's owner only. Nothing was spent."
        yield ""
        if self.spec.graph:
            yield f"The edge list can be read, keeps to the public facts, and links {found.rows:,} people."
            return
        yield f"{found.rows:,} rows were read, and {found.kept:,} of them count."
        if ruled_out := found.rows - found.examined - (found.people.nameless_rows if found.people else 0):
            yield f"  {ruled_out:,} are ruled out by `where`."
        if left_out := found.examined - found.kept:
            yield f"  {left_out:,} are left out by other = false, `impossible` or an unreadable `where`."
        if found.people:
            yield from self._people(found.people)
        yield ""
        for name, column in self.spec.columns.items():
            facts, advice = (
                self._facts(column, found.columns[name]),
                self._advice(column, found.columns[name]),
            )
            searched = "found under the budget when you publish" if column.is_private else "every cell fits"
            yield f"{name}: {'; '.join(facts) or searched}."
            yield from (f"  {line}" for line in advice)
        for setting, rows in found.doubts.items():
            yield ""
            yield f"{self._part(rows)} rows hold {ADVICE[setting]}"
        for place in found.merged_lines:
            yield ""
            yield (
                f"{place}: a quoted cell runs over lines that look like whole rows. If two stray quotes "
                "joined them, the people between are lost: remove those quotes."
            )
        yield ""
        yield "The plan is published. Change it from a codebook or common knowledge, never from the data."

    def __repr__(self) -> str:
        return "\n".join(self.lines())

    @property
    def _reads_dates(self) -> bool:
        return "date_format" in open_settings(self.spec)

    def _part(self, count: int, whole: int | None = None) -> str:
        part = count / max(self.found.examined if whole is None else whole, 1)
        return f"{count:,} ({'under 0.1%' if 0 < part < 0.001 else f'{part:.1%}'})"

    def _people(self, people: PeopleFit) -> Iterator[str]:
        privacy = self.spec.privacy
        if people.nameless_rows:
            yield f"  {people.nameless_rows:,} have no {privacy.person}, and are left out."
        yield f"They belong to {people.people:,} people."
        if privacy.max_rows != PRIVATE and people.over_limit:
            yield (
                f"  {self._part(people.over_limit, people.people)} have over {privacy.max_rows} rows, which "
                f"takes {self._part(people.rows_over_limit, self.found.kept)} off the count of rows."
            )
            if people.rows_over_limit > _WORTH_ADVICE * self.found.kept:
                yield '  A higher limit loses less, and adds noise. max_rows = "private" finds one.'

    def _facts(self, column: Column, fit: ColumnFit) -> list[str]:
        strange = "are not numbers" if column.is_number else "fit no level"
        counts = {
            f"{strange}, the first at {fit.first_unreadable}": fit.unreadable,
            "are empty" if column.missing is None else "are missing": fit.absent,
            "are raised to the low end of the range": fit.below,
            "are lowered to the high end": fit.above,
        }
        return [f"{self._part(count)} {what}" for what, count in counts.items() if count]

    def _advice(self, column: Column, fit: ColumnFit) -> Iterator[str]:
        enough = _WORTH_ADVICE * self.found.examined
        if 2 * fit.unreadable > self.found.examined and not column.other:
            yield "This looks misread, and `publish` may stop."
        if fit.unreadable > enough and not column.other:
            if column.is_number:
                yield "Check `decimal` and `date_format`, and put markers for no answer in missing = [...]."
            else:
                yield 'Check its values and missing = [...] against the codebook, or use values = "private".'
            if self._reads_dates and column.source:
                yield (
                    'Dates such as 01/02/2025 need date_format = "%d/%m/%Y" or "%m/%d/%Y". Give those that a '
                    "spreadsheet shows as numbers, such as 45689, a date format there."
                )
            yield "If such cells are expected, say other = true."
        if fit.absent > enough and column.missing is None:
            yield "To show empty cells as (missing), say missing = []."
        if fit.below + fit.above > enough:
            yield 'Clamping pulls sums and means inwards. Widen the range, or use range = "private".'
