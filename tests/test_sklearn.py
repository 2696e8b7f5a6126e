import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import splinewidgets as sw


@parametrize_with_checks(
    [sw.SplineRegressor(), sw.CurveTransformer(), sw.CurveTransformer(n_knots=2, n_components=1)]
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def peak(n=400):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"dose": rng.random(n), "age": rng.normal(size=n)})
    y = 2 * np.exp(-200 * (table["dose"] - 0.6) ** 2) + 0.5 * table["age"]
    return table, y + rng.normal(0, 0.1, n)


def tecator():
    table = sw.datasets.tecator()
    return table.drop(columns=["sample", "water", "fat", "protein"]), table["fat"]


def test_the_regressor_is_the_reduction_of_the_same_fit():
    X, y = peak()
    model = sw.SplineRegressor("dose", max_knots=15).fit(X, y)
    path = sw.reduce_knots(sw.fit("dose", y, data=X, covariates="age", n_knots=15), criterion="rss")
    np.testing.assert_allclose(model.predict(X), path[path.choose()].fitted)
    assert model.fit_.coefficients().loc["age", "estimate"] == pytest.approx(0.5, abs=0.02)


def test_a_grid_search_finds_that_a_peak_needs_knots():
    pipeline = make_pipeline(StandardScaler(), sw.SplineRegressor())
    grid = {"splineregressor__n_knots": [0, 2, "bic", "cv"], "splineregressor__degree": [1, 3]}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(*peak())
    assert search.best_params_["splineregressor__n_knots"] in ("bic", "cv")
    assert search.best_score_ > 0.97


def test_redundant_columns_are_left_out():
    X, y = peak()
    X = X.assign(site=list("abcd") * 100, constant=3.0, square=X["dose"] ** 2)
    encode = make_column_transformer((OneHotEncoder(), ["site"]), remainder="passthrough")
    pipeline = make_pipeline(encode, sw.SplineRegressor(4)).fit(X, y + (X["site"] == "d"))
    assert pipeline[-1].covariates_ == [0, 1, 2, 5]
    assert pipeline.score(X, y + (X["site"] == "d")) > 0.97


def test_a_surface_takes_two_features():
    X = np.random.default_rng(0).random((1200, 2))
    y = np.sin(9 * X[:, 0]) * X[:, 1]
    model = sw.SplineRegressor([0, 1], max_knots=6).fit(X[:1000], y[:1000])
    assert model.score(X[1000:], y[1000:]) > 0.999


def test_held_out_rows_do_not_shape_the_model():
    for model, (X, y) in [(sw.SplineRegressor(), peak()), (sw.CurveTransformer(), tecator())]:
        fold = next(KFold(3).split(X))
        altered = X.copy()
        altered.iloc[fold[1]] = X.iloc[fold[1]].to_numpy()[:, ::-1]
        runs = [
            cross_validate(model, each, y, cv=[fold], scoring=lambda *_: 0, return_estimator=True)
            for each in (X, altered)
        ]
        first, second = (run["estimator"][0].knots_.tolist() for run in runs)
        assert first == second != model.fit(X, y).knots_.tolist()


def test_scores_of_new_curves_use_the_training_mean_and_components():
    X, _ = tecator()
    model = sw.CurveTransformer(n_knots=8, n_components=3).set_output(transform="pandas")
    scores = model.fit(X[:150]).transform(X[150:])
    expected = sw.fpca(sw.Curves.from_wide(X[:150]), model.basis_, n_components=3)
    np.testing.assert_allclose(scores, expected.transform(sw.Curves.from_wide(X[150:])))
    assert (list(scores), list(scores.index)) == (["PC1", "PC2", "PC3"], list(range(150, 215)))
    assert model.basis_.domain == (850, 1050)


def test_coefficients_rebuild_curves_with_missing_cells():
    X = tecator()[0].to_numpy()
    holed = np.where(np.random.default_rng(0).random(X.shape) < 0.02, np.nan, X)
    model = sw.CurveTransformer(n_knots=12)
    assert np.abs(model.inverse_transform(model.fit_transform(holed)) - X).mean() < 0.005


def test_a_grid_search_predicts_fat_from_spectra():
    pipeline = make_pipeline(sw.CurveTransformer(), LinearRegression())
    grid = {"curvetransformer__n_knots": [8, 15], "curvetransformer__n_components": [2, None]}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(*tecator())
    assert search.best_params_["curvetransformer__n_components"] is None
    assert search.best_score_ > 0.9


def test_label_columns_never_pass_for_samples():
    X, fat = tecator()
    with pytest.raises(ValueError, match="column 'fat' beside its samples"):
        sw.CurveTransformer().fit(pd.concat([X, fat], axis=1))
    with pytest.raises(ValueError, match='t="even"'):
        sw.CurveTransformer().fit(X.add_prefix("nm_"))
    assert sw.CurveTransformer("even").fit(X.add_prefix("nm_")).basis_.domain == (0, 1)


def test_numeric_headers_must_be_those_seen_in_fit():
    t = np.linspace(1000, 1800, 21)
    table = pd.DataFrame(np.outer([1, 2, 4], np.sin(t / 200)), columns=t)
    model = sw.CurveTransformer(n_knots=2).fit(table)
    for other in (table.iloc[:, ::-1], table.set_axis(t + 500, axis=1)):
        with pytest.raises(ValueError, match="not those seen in fit"):
            model.transform(other)


def test_a_pipeline_may_pass_tables_and_a_random_state():
    values = np.random.default_rng(0).normal(size=(12, 20)).cumsum(axis=1)
    steps = StandardScaler(), sw.CurveTransformer(n_knots="elbow", rng=np.random.RandomState(0))
    table = make_pipeline(*steps).set_output(transform="pandas").fit_transform(values)
    assert list(table.columns[:2]) == ["c1", "c2"]
