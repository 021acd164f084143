import math

import pytest

from svmlab.core.axis import Axis
from svmlab.registry import lookup, names
from svmlab.search.strategy import TuningStrategy, winner
from svmlab.search.trial import Trial

C = Axis("C", (1.0, 4.0, 16.0), limits=(1e-3, 1e4))
SIGMA = Axis("sigma", (4.0, 2.0, 1.0), limits=(1e-3, 1e3))
DEGREE = Axis("degree", (1, 2, 3), limits=(1, 10), whole=True)


def search(name, axes, score):
    strategy, trials = lookup(TuningStrategy, name)(), []
    while batch := strategy.propose(axes, trials):
        trials += [Trial(point, score(**point), 0, 0, 0, ()) for point in batch]
        assert len(trials) < 1000
    return trials


def peak(**best):
    return lambda **point: -sum(math.log(point[name] / best[name]) ** 2 for name in best)


@pytest.mark.parametrize("name", names(TuningStrategy))
@pytest.mark.parametrize(
    "score", [lambda **p: 0.5, lambda **p: math.nan, lambda **p: sum(p.values())]
)
def test_every_strategy_ends_and_repeats_no_point(name, score):
    points = [tuple(trial.params.items()) for trial in search(name, [C, SIGMA, DEGREE], score)]
    assert len(set(points)) == len(points)


def test_auto_follows_a_winner_off_the_edge():
    best = {"C": 1024, "sigma": 0.125, "degree": 5}
    axes = [C, SIGMA, DEGREE]
    assert winner(axes, search("auto", axes, peak(**best))).params == best


def test_auto_stays_within_the_limits():
    assert max(t.params["C"] for t in search("auto", [C], lambda C: C)) == 4096


@pytest.mark.parametrize("score", [peak(C=4, sigma=2), lambda **point: 1.0])
def test_auto_does_not_widen_when_the_interior_is_as_good(score):
    assert len(search("auto", [C, SIGMA], score)) == 9


def test_ties_go_to_the_smaller_C_then_the_larger_sigma():
    trials = search("grid", [C, SIGMA], lambda C, sigma: 0.1 + 0.2 if C > 4 else 0.3 * (C > 1))
    assert winner([C, SIGMA], trials[::-1]).params == {"C": 4, "sigma": 4}


def test_a_failed_point_never_wins():
    trials = search("grid", [C], lambda C: -5.0 if C == 16 else math.nan)
    assert winner([C], trials).params == {"C": 16}


def test_sigma_sweep_tries_every_decade_then_closes_in():
    trials = search("sigma_sweep", [SIGMA], peak(sigma=25))
    sigmas = [trial.params["sigma"] for trial in trials]
    assert sigmas[:13] == pytest.approx([10.0**k for k in range(-6, 7)])
    assert all(1 < sigma < 100 for sigma in sigmas[13:])
    assert winner([SIGMA], trials).params["sigma"] == pytest.approx(25, rel=0.01)


def test_degree_sweep_stops_when_the_score_stops_improving():
    trials = search("degree_sweep", [DEGREE], lambda degree: min(degree, 4))
    assert [trial.params["degree"] for trial in trials] == [1, 2, 3, 4, 5]


def test_auto_narrows_only_on_large_data():
    auto = lookup(TuningStrategy, "auto")()
    sizes = [auto.sample_sizes(n_rows) for n_rows in (4000, 4001, 10**6)]
    assert sizes == [[4000], [2000, 4001], [2000, 10_000]]


def test_auto_climbs_from_a_subsamples_winner_to_a_peak_that_has_moved():
    auto, axes, score = lookup(TuningStrategy, "auto")(), [C, SIGMA], peak(C=64, sigma=0.5)
    earlier, trials = search("auto", axes, peak(C=4, sigma=2)), []
    while batch := auto.refine(axes, earlier, trials):
        trials += [Trial(point, score(**point), 0, 0, 0, ()) for point in batch]
    assert winner(axes, trials).params == {"C": 64, "sigma": 0.5}
    assert len(trials) <= 16


def test_the_libsvm_preset_is_the_grid_of_grid_py_and_a_list_replaces_its_own(run):
    result = run("dataset=iris evaluation=none tuning=libsvm tuning.folds=2 tuning.values.C=[8]")
    tried = {(trial.params["C"], trial.params["gamma"]) for trial in result.trials}
    assert tried == {(8, 2.0**power) for power in range(-15, 4, 2)}


def test_probabilities_change_no_score_of_the_search(run):
    line = "dataset=moons evaluation=none tuning=c_sweep tuning.child_runs=false"
    plain, calibrated = run(line), run(f"{line} model.probability=true")
    assert [t.score for t in calibrated.trials] == [t.score for t in plain.trials]
    final = calibrated.final
    assert final.estimator.predict_proba(final.sample.X).sum(axis=1) == pytest.approx(1)
