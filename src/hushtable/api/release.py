"""`ht.Release`."""

import html
import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hushtable.api.frames import pandas_frame
from hushtable.errors import PlanError, suggestion
from hushtable.figures import Figures
from hushtable.privacy.costs import Guarantee
from hushtable.release.listing import list_statistic, list_table
from hushtable.release.reading import read_release
from hushtable.release.report import render_report
from hushtable.release.summary import summary_lines
from hushtable.release.writing import write_release

if TYPE_CHECKING:
    import pandas as pd

    from hushtable.inference import Independence


class Release:
    """Figures that are already paid for. Nothing here reads private rows or spends any budget."""

    def __init__(self, figures: Figures) -> None:
        self.figures = figures

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "Release":
        """Read a release folder."""
        return cls(read_release(Path(folder)))

    @property
    def guarantee(self) -> Guarantee:
        return self.figures.guarantee

    def table(self, *columns: str) -> "pd.DataFrame":
        """Any table that the release supports, with its columns in any order. None gives the grand total.

        A table that was not asked for has `count` only from synthetic rows, and `unbiased` and its interval
        only where the measurements cover it.
        """
        from hushtable.inference import any_table

        return pandas_frame(
            list_table(any_table(self.figures, tuple(map(str, columns))), self.figures.levels)
        )

    def test_independence(self, first: str, second: str) -> "Independence":
        """Whether two columns are independent in the population, allowing for sampling and for the noise."""
        from hushtable.inference import independence

        return independence(self.figures, str(first), str(second))

    def statistic(self, name: str) -> "pd.DataFrame":
        """The statistic that the plan calls `name`."""
        statistics = {statistic.name: statistic for statistic in self.figures.statistics}
        if name not in statistics:
            advice = suggestion(name, statistics) if statistics else "Its plan asked for no statistics."
            raise PlanError(f'This release has no statistic "{name}". {advice}')
        return pandas_frame(list_statistic(statistics[name]))

    def synthetic(self) -> "pd.DataFrame":
        """The made-up rows that reproduce every table, in categorical columns."""
        import pandas as pd

        if not self.figures.synthetic:
            raise PlanError("This release has no synthetic rows. Set synthetic = true under [tables].")
        levels = self.figures.levels
        rows = np.concatenate([np.empty((0, len(levels)), np.uint8), *self.figures.synthetic()])
        return pd.DataFrame(
            {
                name: pd.Categorical.from_codes(codes, pd.Index(levels[name].labels))
                for name, codes in zip(levels, rows.T, strict=True)
            }
        )

    def write(self, out: str | os.PathLike[str]) -> None:
        """Write the release folder, in place of any earlier release there."""
        write_release(self.figures, Path(out))

    def __repr__(self) -> str:
        return "\n  ".join([f"Release {self.figures.title!r}", *summary_lines(self.figures)])

    def _repr_html_(self) -> str:
        """The report, in a frame so that its styles and the notebook's leave each other alone."""
        page = html.escape(render_report(self.figures))
        style = "width:100%;height:36rem;border:1px solid #ccc"
        return f'<iframe title="Release report" sandbox style="{style}" srcdoc="{page}"></iframe>'
