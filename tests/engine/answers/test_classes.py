import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import confusion_matrix

import splinewidgets as sw
from splinewidgets.engine.answers.calibration.averages import averaging

T = np.linspace(0, 1, 30)
NAMES = np.array(["beef", "lamb", "pork"])


def draw(count, apart=3.0, seed=0):
    rng = np.random.default_rng(seed)
    codes = rng.choice(3, count, p=[0.5, 0.3, 0.2])
    means = apart * np.array([0 * T, T, np.sin(3 * T)])
    values = means[codes] + 0.3 * rng.normal(size=(count, len(T))).cumsum(axis=1)
    return sw.Curves(T, values, labels={"meat": NAMES[codes], "age": rng.normal(size=count)})


def test_the_chances_are_those_of_lda_when_data_abound():
    curves = draw(3000)
    model = sw.regress(curves, "meat", covariates="age", knots=[], degree=2, folds=2)
    columns = np.column_stack([curves.values @ averaging(model.basis, T), curves.labels["age"]])
    peer = LinearDiscriminantAnalysis().fit(columns, curves.labels["meat"])
    assert model.classes == tuple(peer.classes_)
    assert_allclose(model.predict_proba(curves), peer.predict_proba(columns), atol=0.02)
    assert np.mean(model.predict(curves) == peer.predict(columns)) > 0.99


def test_the_log_odds_are_integrals_of_the_coefficient_functions():
    curves, fine = draw(60), np.linspace(0, 1, 5001)
    model = sw.regress(curves, "meat", knots=[0.5])
    beta = model.coefficient_function(fine)["estimate"].to_numpy().reshape(3, -1)
    odds = np.trapezoid(beta * np.interp(fine, T, curves.values[0]), fine)
    odds += model.coefficients()["estimate"].to_numpy()
    assert_allclose(model.predict_proba(curves)[0], np.exp(odds) / np.exp(odds).sum(), atol=1e-5)


def test_the_confusion_table_counts_the_held_out_curves():
    model = sw.regress(draw(60), "meat", folds=3)
    table = model.to_frame()
    assert_allclose(model.confusion(), confusion_matrix(table["meat"], table["held_out"]))
    assert model.cv_error == pytest.approx(np.mean(table["measured"] != table["held_out"]))
    assert model.cv_error < model.rivals()["No curves"] / 2
    assert model.coefficient_function().loc["pork"].shape == (len(T), 3)
    with pytest.raises(ValueError, match="predict_proba"):
        model.interval(draw(3))


def test_classes_that_do_not_differ_get_their_shares():
    model = sw.regress(draw(150, apart=0), "meat", folds=2)
    chances = model.predict_proba(draw(200, apart=0, seed=1))
    assert np.abs(chances - [0.5, 0.3, 0.2]).mean() < 0.08


def test_numbered_classes_missing_labels_and_a_class_that_a_fold_lacks():
    y = np.repeat([np.nan, 1, 2, 7], [1, 8, 8, 3])
    curves = sw.Curves(T, np.random.default_rng(0).normal(np.outer(np.nan_to_num(y), T), 0.01))
    for seed in range(6):
        model = sw.regress(curves, y, family="multinomial", knots=[], folds=2, rng=seed)
        assert_allclose(model.held_out.sum(axis=1), 1)
    assert model.predict(curves)[1:].tolist() == y[1:].tolist()
    with pytest.raises(ValueError, match="multinomial"):
        sw.regress(curves, y, knots=[]).confusion()


def test_two_classes_keep_their_chance_and_gain_the_tables():
    curves = draw(40)
    is_beef = pd.Series(curves.labels["meat"] == "beef")
    model = sw.regress(curves, is_beef, knots=[], folds=2)
    assert_allclose(model.predict_proba(curves)[:, 1], model.predict(curves))
    assert_allclose(model.confusion(), confusion_matrix(is_beef, model.held_out >= 0.5))
