from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import make_lsq_spline

import splinewidgets as sw

X = np.linspace(0, 10, 201)
Y = np.abs(X - 1.5) - 2 * np.abs(X - 8) + np.random.default_rng(0).normal(0, 0.02, len(X))
TABLE = pd.DataFrame({"day": X, "level": Y})


@pytest.fixture
def game():
    with closing(sw.challenge("day", "level", data=TABLE, n_knots=2, degree=1)) as game:
        yield game


def rss(knots):
    return np.sum((make_lsq_spline(X, Y, [0, 0, *knots, 10, 10], 1)(X) - Y) ** 2)


def test_the_player_is_scored_by_the_rss(game):
    game.knot_slider.edit([2, 7])
    game.wait()
    assert game.score == pytest.approx(rss([2, 7]))
    assert game.scores["Equal spacing"] == pytest.approx(rss([10 / 3, 20 / 3]))
    exec(game.code(data="data"), scope := {"data": TABLE})
    np.testing.assert_allclose(scope["result"].coef, game.result.coef)


def test_the_algorithm_is_hidden_until_it_is_revealed(game):
    assert game.algorithm_score == pytest.approx(rss(game.algorithm_result.knots))
    assert game.scores["Algorithm"] is None
    assert "rival marks" not in game.plots["fit"].scene.layers
    game.toolbar.press("reveal")
    game.wait()
    np.testing.assert_allclose(game.plots["fit"].scene.layers["rival marks"].x, [1.5, 8], atol=0.02)
    assert dict(game.status.facts)["Ahead"] == "The algorithm"
    game.undo()
    assert game.plots["scores"].scene.layers["figures"].texts[-1] == "?"


def test_the_player_can_beat_the_greedy_method_and_draw_with_the_optimiser(game):
    game.update(knots=game.algorithm_result.knots, revealed=True)
    assert dict(game.status.facts)["Ahead"] == "Neither"
    game.update(algorithm="greedy")
    assert len(game.algorithm_result.knots) == 2
    assert dict(game.status.facts)["Ahead"] == "You"


def test_an_extra_knot_is_refused(game):
    game.knot_slider.edit([1, 2, 3])
    game.wait()
    assert "allows 2 knots" in game.status.error
    assert len(game.knot_slider.value) == len(game.result.knots) == 2


@pytest.mark.parametrize("algorithm", ["optimise", "greedy"])
def test_curves_are_scored_by_the_amse(algorithm):
    curves = sw.Curves(X, np.outer(np.arange(1, 9), Y))
    with closing(sw.challenge(curves, n_knots=2, degree=1, algorithm=algorithm)) as game:
        game.update(knots=[2, 7], revealed=True)
        assert game.score == pytest.approx(rss([2, 7]) / len(X) * np.mean(np.arange(1, 9) ** 2))
        assert game.algorithm_score == sw.project(curves, game.algorithm_result.basis).amse
        exec(game.code(), scope := {"curves": curves})
        np.testing.assert_array_equal(scope["result"].coef, game.result.coef)
        assert len(game.figure().axes) == 3


def test_dated_counts_are_scored_by_the_deviance():
    days = pd.date_range("2025-01-01", periods=60)
    counts = np.random.default_rng(1).poisson(np.exp(2 + np.sin(np.arange(60) / 6)))
    with closing(sw.challenge(days, counts, n_knots=2, family="poisson")) as game:
        game.update(knots=days[[15, 40]], revealed=True)
        expected = sw.fit(days, counts, knots=days[[15, 40]], family="poisson").deviance
        assert game.score == pytest.approx(expected)
        assert game.algorithm_score <= game.scores["Equal spacing"]


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((X,), {}, "x and y"),
        ((X, Y), {"n_knots": 0}, "at least 1"),
        ((X, Y), {"basis": None}, "n_knots"),
        ((X, Y), {"algorithm": "luck"}, "greedy"),
        ((np.column_stack([X, Y]), Y), {}, "one x variable"),
    ],
)
@pytest.mark.filterwarnings("ignore::splinewidgets.GapWarning")
def test_bad_challenges_are_refused(arguments, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sw.challenge(*arguments, **options)


def test_greedy_says_so_if_it_has_no_use_for_some_knots():
    steps = sw.Curves(X, np.outer([1, 2], X > 5))
    with closing(sw.challenge(steps, n_knots=4, degree=0, algorithm="greedy")) as game:
        assert not game.status.notes
        game.reveal()
        assert "only 1 of the 4 knots" in game.status.notes[0]
