"""A smooth's rounds: expand the likelihood, tune the penalties, learn the noise, refine the bases.

This is Gu's performance iteration (1992, J. Comput. Graph. Stat. 1, 169–179).
"""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from splinewidgets.engine.regression.data.sites import Sites
from splinewidgets.engine.regression.smoothing import refining
from splinewidgets.engine.regression.smoothing.component import Component
from splinewidgets.engine.regression.smoothing.features import Feature
from splinewidgets.engine.regression.smoothing.round import Round
from splinewidgets.engine.regression.smoothing.serial import Search
from splinewidgets.engine.regression.smoothing.tuning import Tuned

_MOST_ROUNDS = 15
# The rounds end when the fit moves by this share of its own variance.
_SETTLED = 0.05
# With squared residuals below this share of y's variance, there is no noise left to describe.
_NOISELESS = 1e-8
# Correlation must be this many times as likely as none, since weak correlation changes little.
_ODDS = 3.0
# A basis that would grow by this factor at once is crowded nearly everywhere.
_SPREADING = 1.5
# So is a fit that spends this share of a degree of freedom on each tied x.
_MOST_SITES = 0.5
# The limit on trials of features, times the coefficients squared: 40 trials on 100 coefficients.
_TRIAL_WORK = 400_000


def settled(first: Round) -> tuple[Round, Tuned]:
    """The round at which nothing changes any more, and its fit."""
    candidates = [] if first.series else first.problem.series_sites(first.matrix)
    now = _opened(first)
    # Copies of a row leave no residual, and yet share their noise.
    is_tied = any(each.is_tied for each in ([now.series.sites] if now.series else candidates))
    if now.is_exact and not (now.series or is_tied):
        return now, now.tuned(adapts=False)
    if is_tied and candidates:
        # Few sites leave no room for more knots, so a fit through most of them is the sign here.
        plain = now, now.tuned(adapts=False)
        is_through = plain[1].fit.minimum.edf > _MOST_SITES * min(map(len, candidates))
        if is_through and (again := _correlated(first, *plain, candidates, 0.0)) is not None:
            return settled(again)
    for done in itertools.count():
        if not is_tied and np.mean(now.residuals**2) < _NOISELESS * now.spread:
            now = now if first.problem.model.correlation == "ar1" else replace(now, series=None)
            return now, now.tuned()
        tuned = now.tuned()
        finer = refining.refined(tuned)
        is_spreading = _size(finer) > _SPREADING * now.matrix.n_splines
        plain, is_plain = (now, tuned), not any(each.features for each in finer)
        # Features wait for a basis that can rival them, and for the correlation to be known.
        if not (is_spreading or (now.series and not done)):
            now, tuned = _with_features(now, tuned)
            finer = refining.refined(tuned)
        step, grows = tuned.coef - now.coef, _size(finer) > now.matrix.n_splines
        change = step @ now.near.gram @ step / tuned.fit.scale / tuned.fit.minimum.edf
        # The tolerance widens, since the noise and the fit may chase each other by a little.
        is_still = done and not grows and change < _SETTLED * 2.0 ** max(done - 3, 0)
        is_done = is_still or done == _MOST_ROUNDS
        # A fit that needs a first feature, or knots nearly everywhere, may be following the noise.
        is_featured = is_plain and any(each.features for each in finer)
        if candidates and (is_done or is_spreading or is_featured):
            asked = plain if is_featured else (now, tuned)
            costs = sum(each.cost for own in finer for each in own.features)
            lead = (tuned.log_evidence - plain[1].log_evidence - costs) * is_featured
            if (again := _correlated(first, *asked, candidates, lead)) is not None:
                return settled(again)
        if is_done:
            break
        # What a new feature explains was no outlier, which Winsorised steps are slow to find.
        is_new = tuned.priors.matrix.size > plain[0].matrix.size
        now = now.moved(tuned, is_whole=is_new).with_noise(tuned, is_first=False)
        now = now.on(finer) if grows else now
    return now, tuned


def _correlated(
    first: Round, now: Round, tuned: Tuned, candidates: list[Sites], lead: float
) -> Round | None:
    """The first round under correlated noise, if that is asked for or is clearly likelier.

    `lead` is the log evidence that features add to this fit under independent noise.
    """
    moved = now.moved(tuned)
    series, log_odds = Search(tuned, moved.near, moved.left_by(tuned)).best(candidates)
    if log_odds < lead + np.log(_ODDS) and first.problem.model.correlation != "ar1":
        return None
    return replace(first, noise=now.noise, series=series, tried=set())


def _size(components: Sequence[Component]) -> int:
    return sum(each.size for each in components)


def _opened(now: Round) -> Round:
    tuned = now.tuned(adapts=False)
    return now.moved(tuned).with_noise(tuned, is_first=True)


def _with_features(now: Round, tuned: Tuned) -> tuple[Round, Tuned]:
    """Drop the features that no longer pay their cost, then add those that do."""

    def toggled(place: int, feature: Feature) -> bool:
        nonlocal now, tuned
        components = list(tuned.components)
        own = components[place].features
        trial = place, feature, feature in own
        if trial in now.tried or len(now.tried) * now.matrix.size**2 > _TRIAL_WORK:
            return False
        now.tried.add(trial)
        features = tuple(f for f in own if f != feature) if feature in own else (*own, feature)
        components[place] = Component.on(components[place].grids, features)
        other = now.on(components)
        gain = (retuned := other.tuned()).log_evidence - tuned.log_evidence
        if is_better := gain > feature.cost * (len(features) - len(own)):
            now, tuned = other, retuned
        return is_better

    for place, feature in list(refining.doubtful(tuned)):
        toggled(place, feature)
    while any(toggled(*each) for each in refining.promising(tuned, now.near, now.left_by(tuned))):
        pass
    return now, tuned
