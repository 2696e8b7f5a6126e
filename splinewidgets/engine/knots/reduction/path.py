"""The models of a reduction, and the choice among them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.bases.editing import knots_beyond
from splinewidgets.engine.inputs.arguments import one_of, whole_number
from splinewidgets.engine.knots.elbow import elbow
from splinewidgets.engine.knots.reduction.closeness import closest
from splinewidgets.engine.knots.reduction.cross_validation import held_out_errors
from splinewidgets.engine.knots.reduction.pruning import Pruning
from splinewidgets.engine.regression import reporting
from splinewidgets.engine.regression.core import Findings
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.summary import Summarised

CHOICES = ("smooth", "elbow", "aic", "bic", "cv")


@dataclass(frozen=True, eq=False, repr=False)
class ReductionPath(Summarised):
    """Nested fits, smallest first. `path[k]` has k reducible knots; `path[-1]` is the start."""

    fits: tuple[Fit, ...]
    pruning: Pruning

    def facts(self) -> Mapping[str, str]:
        label, model = next(iter(self.fits[-1].facts().items()))
        return {
            label: model,
            "knots": f"{self.counts[-1]} down to {self.counts[0]}",
            "criterion": self.pruning.criterion,
            "elbow": str(self.choose("elbow")),
        }

    @cached_property
    def counts(self) -> range:
        """The knot counts on the path. Zero ends need some knots, so it may not start at 0."""
        fewest = self.pruning.count(self.fits[0])
        return range(fewest, fewest + len(self.fits))

    @property
    def _steps(self) -> tuple[tuple[Any, ...], ...]:
        """What a file holds of each fit. It holds their common `_findings` once."""
        cores = (fit._core for fit in self.fits)
        return tuple((c.basis, c.estimate, c.description, c.saved_centiles) for c in cores)

    @property
    def _findings(self) -> Findings:
        return self.fits[-1]._core.findings

    def __len__(self) -> int:
        return len(self.fits)

    def __iter__(self) -> Iterator[Fit]:
        return iter(self.fits)

    def __getitem__(self, count: int) -> Fit:
        count = whole_number(count, "The knot count", least=-(2**63))
        place = count + len(self) if count < 0 else count - self.counts.start
        if not 0 <= place < len(self):
            raise NotOnPathError(
                f"The path has models with {self.counts[0]} to {self.counts[-1]} knots, not {count}"
            )
        return self.fits[place]

    def summary(self) -> pd.DataFrame:
        """A row per model, by knot count, with its statistics and the knot that it loses next.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> import splinewidgets as sw
        >>> start = sw.fit("longitude", "elevation", data=sw.datasets.andes(), n_knots=4)
        >>> sw.reduce_knots(start).summary()["n_knots"].tolist()
        [0, 1, 2, 3, 4]
        """
        rows = [
            {"n_knots": count, **reporting.statistics(fit._core), **_step(fit, smaller)}
            for count, fit, smaller in zip(self.counts, self.fits, (None, *self.fits), strict=False)
        ]
        return pd.DataFrame(rows, index=pd.RangeIndex(self.counts.start, self.counts.stop))

    def choose(self, rule: str = "smooth", **options: Any) -> int:
        """A number of knots, to index the path with.

        Parameters
        ----------
        rule : {"smooth", "elbow", "aic", "bic", "cv"}
            "smooth" takes the fewest knots that stay close to `sw.smooth`, and so allows for
            changing noise, overdispersion and subjects. The elbow is that of the RSE, or of the
            deviance for models other than least squares.
        **options
            For "cv", those of `cross_validate`.

        Returns
        -------
        int

        Examples
        --------
        >>> import splinewidgets as sw
        >>> x = np.linspace(0, 10, 200)
        >>> y = np.abs(x - 4) + np.random.default_rng(0).normal(0, 0.2, 200)
        >>> path = sw.reduce_knots(sw.fit(x, y, knots=[2, 4, 6, 8], degree=1))
        >>> path[path.choose()].knots
        array([4.])
        """
        if one_of(rule, "rule", CHOICES) == "cv":
            errors = self.cross_validate(**options)["error"].to_numpy()
            return self.counts[int(np.argmin(errors))]
        if options:
            raise TypeError(f"choose({rule!r}) takes no {', '.join(options)}")
        # A path that was saved in format 1 has neither its rows nor their smooth.
        if rule == "smooth" and self.fits[-1].chosen:
            return self.counts[closest([fit._core for fit in self.fits])]
        if rule in ("smooth", "elbow"):
            error = "rse" if self.fits[0]._core.description.is_least_squares else "deviance"
            return elbow(self.counts, [getattr(fit, error) for fit in self.fits])
        # A model with no spare row is exact by construction, which is no evidence for it.
        values = np.array(
            [getattr(fit, rule) if fit._core.estimate.df else np.inf for fit in self.fits]
        )
        if np.isnan(values).any():
            raise ValueError(f'The fitter gave no log-likelihood for {rule}; use "elbow" or "cv"')
        return self.counts[int(np.argmin(values))]

    def cross_validate(
        self, *, folds: int = 5, rng: Any = 0, progress: Progress | None = None
    ) -> pd.DataFrame:
        """The held-out mean deviance (for Gaussian models, squared error) by knot count.

        Each fold repeats the reduction from the path's starting knots, without its own rows.
        Rows of one group or cluster stay together, and so do stretches of correlated noise.

        Parameters
        ----------
        folds : int
            Into how many parts the rows are split.
        rng : int or Generator
            Seeds the split.
        progress : callable, optional
            Called with (done, total).

        Returns
        -------
        DataFrame
            With the columns n_knots, error and standard_error.

        Examples
        --------
        >>> import splinewidgets as sw
        >>> start = sw.fit("longitude", "elevation", data=sw.datasets.andes(), n_knots=4)
        >>> sw.reduce_knots(start).cross_validate(folds=3).shape
        (5, 3)
        """
        errors, shares = held_out_errors(self.fits[-1], self.pruning, folds, rng, progress)
        mean = shares @ errors
        spread = np.sqrt(shares @ (errors - mean) ** 2 / (len(shares) - 1))
        columns = {"n_knots": self.counts, "error": mean, "standard_error": spread}
        return pd.DataFrame(columns, index=pd.RangeIndex(self.counts.start, self.counts.stop))


class NotOnPathError(IndexError, ValueError):
    """No model on the path has that many knots."""


def _step(fit: Fit, smaller: Fit | None) -> dict[str, Any]:
    """A fit's knots, and the one that the next smaller fit lacks."""
    is_net = len(fit.margins) > 1
    step: dict[str, Any] = {"next_margin": None} if is_net else {}
    step["next_knot"] = None
    for margin, coarser in zip(fit.margins, smaller.margins if smaller else (), strict=False):
        lost = knots_beyond(margin.knot_values.tolist(), coarser.knot_values.tolist())
        if lost:
            step["next_knot"] = margin.axis.to_user(lost[0])
            if is_net:
                step["next_margin"] = margin.axis.name
    return {**step, "knots": fit.knots}
