"""A smooth's rounds: expand the likelihood, tune the penalties, learn the noise, refine the bases.

This is Gu's performance iteration (1992, J. Comput. Graph. Stat. 1, 169–179).
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from splinewidgets.engine.regression.noise.correlation import Series
from splinewidgets.engine.regression.smoothing import refining
from splinewidgets.engine.regression.smoothing.component import Component
from splinewidgets.engine.regression.smoothing.features import Feature
from splinewidgets.engine.regression.smoothing.round import Round
from splinewidgets.engine.regression.smoothing.serial import Search
from splinewidgets.engine.regression.smoothing.tuning import Tuned

_MOST_ROUNDS = 15
# The rounds end when the fit moves by this share of its own variance.
_SETTLED = 0.05
# Correlation must be this many times as likely as none, since weak correlation changes little.
_ODDS = 3.0
# Twice the `tails` of normal noise. Below that, cutting them changes little.
_HEAVY = 4.0
# A basis that would grow by this factor at once is crowded nearly everywhere.
_SPREADING = 1.5
# The limit on trials of features, times the coefficients squared: 40 trials on 100 coefficients.
_TRIAL_WORK = 400_000


class Stage(NamedTuple):
    """A round and its fit. `lead` is the log evidence that new features would add to that."""

    now: Round
    tuned: Tuned
    lead: float = 0.0


def settled(first: Round) -> tuple[Round, Tuned]:
    """The round at which nothing changes any more, and its fit.

    The noise is independent until correlation is clearly likelier. Then the rounds start again.
    """
    now, tuned, series = _until_correlated(first)
    if series is None:
        return now, tuned
    # Quiet rows that lie close together also look alike, and heavy tails can hide their calm.
    if now.family.has_scale and now.tails > _HEAVY and now.problem.model.correlation != "ar1":
        rival = _until_correlated(replace(first, cuts_tails=True, tried=set()))
        if rival[2] is None:
            return rival[:2]
    return settled(replace(first, noise=now.noise, series=series, tried=set()))


def _until_correlated(first: Round) -> tuple[Round, Tuned, Series | None]:
    candidates = [] if first.series else first.problem.candidates
    for now, tuned, lead in _stages(_opened(first)):
        if candidates and not now.is_noiseless:
            moved = now.moved(tuned)
            series, log_odds = Search(tuned, moved.near, moved.left_by(tuned)).best(candidates)
            if log_odds > lead + np.log(_ODDS) or first.problem.model.correlation == "ar1":
                return now, tuned, series
    return now, tuned, None


def _stages(now: Round) -> Iterator[Stage]:
    """Each fit that is about to gain enough freedom to follow its noise, and then the last."""
    # With few values of x, the very first fit could pass through each one's mean.
    is_few = any(
        each.is_tied and len(each) < refining.MOST_COEFFICIENTS for each in now.problem.candidates
    )
    if is_few and not now.series:
        yield Stage(now, now.tuned(adapts=False))
    for done in itertools.count():
        if now.is_noiseless:
            now = now if now.problem.model.correlation == "ar1" else replace(now, series=None)
            tuned = now.tuned(adapts=not now.is_exact)
            break
        plain = Stage(now, tuned := now.tuned())
        finer = refining.refined(tuned)
        if _size(finer) > _SPREADING * now.matrix.n_splines:
            yield plain
        elif done or not now.series:  # Features wait for the correlation to be known.
            now, tuned = _with_features(now, tuned)
            finer = refining.refined(tuned)
            if _cost(finer) and not _cost(plain.tuned.components):
                lead = tuned.log_evidence - plain.tuned.log_evidence - _cost(finer)
                yield plain._replace(lead=lead)
        step, grows = tuned.coef - now.coef, _size(finer) > now.matrix.n_splines
        change = step @ now.near.gram @ step / tuned.fit.scale / tuned.fit.minimum.edf
        # The tolerance widens, since the noise and the fit may chase each other by a little.
        is_still = done and not grows and change < _SETTLED * 2.0 ** max(done - 3, 0)
        if is_still or done == _MOST_ROUNDS:
            break
        # What a new feature explains was no outlier, which Winsorised steps are slow to find.
        is_new = now.matrix.size > plain.now.matrix.size
        now = now.moved(tuned, is_whole=is_new).with_noise(tuned, is_first=False)
        now = now.on(finer) if grows else now
    yield Stage(now, tuned)


def _cost(components: Sequence[Component]) -> float:
    return sum(feature.cost for each in components for feature in each.features)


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
        is_better = gain > feature.cost * (len(features) - len(own))
        if is_better and feature not in own and now.problem.candidates:
            is_better = not refining.is_season(retuned, place)  # That is left to the noise.
        if is_better:
            now, tuned = other, retuned
        return is_better

    for place, feature in list(refining.doubtful(tuned)):
        toggled(place, feature)
    while any(toggled(*each) for each in refining.promising(tuned, now.near, now.left_by(tuned))):
        pass
    return now, tuned
