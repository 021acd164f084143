"""The models that stand beside an SVM, and runs with the SVM's own variants."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit
from sklearn.utils.estimator_checks import check_estimator

from engine.samples import clouds, wave
from svmlab import SVC, UserError, load_model
from svmlab.registry import lookup, registered
from svmlab.study.model import Model
from svmlab_plugins.models.winnow import WinnowClassifier

RIVALS = {name: cls for name, cls in registered(Model).items() if not cls.uses_kernel}
QUICK = "evaluation=holdout tuning.folds=3"


def fitted(model, X, y):
    return model.build(None, y).set_params(**model.estimator_params(y)).fit(X, y)


@pytest.mark.parametrize("name", RIVALS)
def test_a_rival_tunes_and_learns_a_real_table(run, name):
    result = run(f"dataset=wine model={name} kernel.sigma=2 solver=cvxopt {QUICK}")
    assert len(result.trials) > 2
    assert result.metrics["test_accuracy"] > 0.9
    for key in ("kernel.sigma", "solver=cvxopt"):
        assert f"{key} has no effect: model={name} has no kernel." in result.warnings


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("name", "n_classes"),
    [(name, n) for name, cls in RIVALS.items() for n in (0, 2, 3) if n or cls.task is None],
)
def test_a_restored_rival_predicts_the_same(name, n_classes):
    model, (X, y) = RIVALS[name](), clouds(60, n_classes) if n_classes else wave(60)
    X = sparse.csr_array(X) if n_classes == 2 else X
    original = fitted(model, X, y)
    restored = model.restore(model.state(original))
    for method in ("predict", "decision_function", "predict_proba"):
        if hasattr(original, method):
            assert_allclose(*(getattr(each, method)(X) for each in (restored, original)))


@pytest.mark.parametrize(("n_rows", "n_features"), [(80, 3), (80, 400), (1500, 3)])
def test_logistic_regression_zeroes_its_gradient(n_rows, n_features):
    X, y = clouds(n_rows, n_features=n_features)
    model = fitted(lookup(Model, "logistic")(C=2), X, y)
    errors = y - expit(model.decision_function(X))
    assert model.solver.startswith("newton")
    assert_allclose([*model.coef_[0], 0], [*(2 * errors @ X), errors.sum()], atol=2.5e-4 * n_rows)


def test_least_squares_ends_where_the_lms_rule_does():
    X, y = clouds(50)
    design, line = np.column_stack([X, np.ones(50)]), np.zeros(4)
    for _ in range(2000):
        line += 0.1 * (2 * y - 1 - design @ line) @ design / 50
    model = fitted(lookup(Model, "least_squares")(C=np.inf), X, y)
    assert_allclose(design @ line, model.decision_function(X), atol=1e-6)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_network_learns_targets_in_any_unit():
    X, y = wave(120)
    assert fitted(lookup(Model, "mlp")(), X, 1e6 * y + 1e9).score(X, 1e6 * y + 1e9) > 0.9


def test_winnow_beats_the_perceptron_where_few_features_matter():
    X = np.random.default_rng(0).choice([-1.0, 1.0], (1200, 500))
    y = X[:, :3].sum(axis=1) > 0
    winnow, perceptron = (
        model.fit(X[:200], y[:200]).score(X[200:], y[200:])
        for model in (WinnowClassifier(), SVC(kernel="linear", solver="perceptron"))
    )
    assert winnow > 0.95 > 0.8 > perceptron


@pytest.mark.parametrize("n_classes", [2, 3])
def test_winnow_follows_its_rule_on_dense_and_sparse_rows(n_classes):
    X, y = clouds(40, n_classes)
    X[X < -0.5] = 0
    random, scales = np.random.RandomState(0), np.abs(X).max(axis=0)
    order = random.permutation(40)[random.permutation(40)]
    exponents = np.zeros((n_classes, 4))
    for x, right in zip(np.column_stack([X / scales, np.ones(40)])[order], y[order], strict=True):
        scores = np.sinh(exponents) @ x
        rival = max(set(range(n_classes)) - {right}, key=lambda code: (scores[code], code))
        if scores[rival] >= scores[right]:
            exponents[[right, rival]] += np.outer([0.5, -0.5], x)
    weights = np.sinh(exponents[int(n_classes == 2) :])
    for rows in (X, sparse.csr_array(X)):
        model = WinnowClassifier(passes=1).fit(rows, y)
        assert_allclose(model.coef_ * scales, weights[:, :3] / np.abs(weights).max(), atol=1e-12)


@pytest.mark.filterwarnings("ignore")
def test_winnow_passes_the_estimator_checks():
    results = check_estimator(WinnowClassifier(), on_fail=None, on_skip=None)
    failed = {result["check_name"] for result in results if result["status"] == "failed"}
    # An online rule depends on the order of its rows, so a weight is not quite a repetition.
    assert failed == {
        f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")
    }


def test_a_run_takes_squared_slack_and_one_against_rest(run):
    result = run(f"dataset=iris model.loss=squared_hinge model.multi_class=ovr {QUICK}")
    assert (result.params["loss"], result.params["multi_class"]) == ("squared_hinge", "ovr")
    assert (result.stop_reason, result.metrics["n_support_bounded"]) == ("optimal", 0)
    assert result.metrics["test_accuracy"] > 0.9
    assert {"functional_margin", "loo_bound", "radius_margin_bound"} <= result.metrics.keys()


def test_class_weights_go_by_the_users_labels(run):
    result = run("dataset=iris model.class_weight={virginica:5} tuning=none evaluation=holdout")
    assert result.final.estimator.class_weight_.tolist() == [1, 1, 5]
    assert "virginica" in str(result.params["class_weight"])


def test_a_saved_model_gives_the_probabilities_that_were_asked_for(run):
    result = run("dataset=iris model.probability=true tuning=none evaluation=none")
    shares = load_model(result.folder).predict_proba(result.final.rows.features)
    assert_allclose(shares.sum(axis=1), 1)
    assert (shares.argmax(axis=1) == result.final.sample.y).mean() > 0.9


def test_a_run_says_that_smo_helped_its_solver(run):
    notes = run("dataset=iris solver=cvxopt tuning=c_sweep evaluation=none").notes
    assert any("smo" in note and "every C but the least" in note for note in notes)


def test_a_C_that_the_solver_ignores_is_reported(run):
    result = run("dataset=wine solver=perceptron model.C=3 tuning=none evaluation=none")
    assert any("model.C has no effect" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("dataset=diabetes model.loss=squared_hinge", "model.loss is for classification"),
        ("solver=perceptron model.loss=squared_hinge", "prices slack"),
        ("model=ranking solver=perceptron", "needs a solver that optimises"),
        ("dataset=iris model.class_weight={virginca:5}", "virginica"),
        ("dataset=iris model.class_weight={>50K:5}", "class in model.class_weight '>50K'"),
        ("dataset=iris model.class_weight={virginica}", "a number for each name"),
        ("dataset=iris model.class_weight={virginica:-1}", "model.class_weight"),
        ("dataset=diabetes model.probability=true", "model.probability is for classification"),
        ("model=mlp model.hidden=0", "model.hidden"),
        ("model=winnow model.rate=-1", "model.rate"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(run, line, message):
    with pytest.raises(UserError, match=message):
        run(line)


def test_ranking_beats_the_best_feature_on_real_queries(run, public_data):
    path = public_data / "svmlight" / "mq2008-fold1-test.txt.xz"
    metrics = run(f"dataset.path={path} model=ranking kernel=linear tuning.folds=2").metrics
    assert metrics["test_ndcg"] >= 0.67
    assert metrics["test_ndcg"] > metrics["baseline_feature_ndcg"]
