import csv
import math

import numpy as np
import pytest

from markovscope.study.columns import names_in_a_cell
from markovscope.study.tables.curves import smoothed_curve
from markovscope.study.tables.fixes import compare_fixes
from markovscope.study.tables.summary import summarise
from markovscope.study.training_record import TrainingRecord
from support.run_tables import condition, random_reference, runs_of


def test_means_and_intervals_follow_the_papers_formula():
    verdicts = ["not_markov", "not_markov", "markov"]
    noisy = condition(perturbation="noisy", mvs=[1.0, 2.0, 3.0], verdict=verdicts)
    summary = summarise(runs_of(condition(), noisy, random_reference(mvs=0.1)))
    row = summary.iloc[1]
    assert (row["seeds"], row["mvs_mean"], row["verdict"]) == (3, 2, "not_markov")
    assert row["mvs_ci95"] == pytest.approx(1.96 / math.sqrt(3))
    assert summary["baseline_mvs_mean"].tolist() == pytest.approx([0.3] * 3)


def test_unknown_figures_stay_empty_and_are_explained():
    row = summarise(condition(1, mvs=math.nan, **{"return": math.nan})).iloc[0]
    assert np.isnan(row[["mvs_mean", "return_mean", "evaluation_ci95"]].astype(float)).all()
    for words in ("One seed", "insufficient data", "no finished episode"):
        assert words in row["note"]


def test_split_seeds_are_inconclusive():
    split = condition(2, verdict=["markov", "not_markov"])
    assert summarise(split)["verdict"].item() == "inconclusive"


def test_returns_and_curves_average_the_last_ten_episodes():
    training = TrainingRecord("compiled", 200, tuple(range(20)), tuple(range(10, 201, 10)))
    assert (training.final_return("final"), training.final_return("early")) == (14.5, 0.5)
    curve = dict(zip(*smoothed_curve(training), strict=True))
    assert math.isnan(curve[8])
    assert (curve[10], curve[30], curve[200]) == (0, 1, 14.5)
    assert len(training.returns_by("early")) == 2
    assert TrainingRecord("sb3", 200, (), ()).final_return("final") is None


def test_recovery_is_a_share_of_what_was_surely_lost():
    fixes = compare_fixes(
        runs_of(
            condition(),
            condition(perturbation="blind", evaluation_return=100.0),
            condition(perturbation="blind", fix="recommended", evaluation_return=[450, 460, 470]),
            condition(perturbation="blind", agent="recurrent", evaluation_return=300.0),
            condition(perturbation="mild", evaluation_return=[470, 520, 500]),
            condition(perturbation="mild", fix="frame_stack"),
        )
    ).set_index("remedy")
    assert fixes["recovered"].tolist() == pytest.approx([0.9, 0.5, math.nan], nan_ok=True)
    half_width = 4.302653 * 10 / math.sqrt(3) / 400  # Student's t at two degrees of freedom
    assert fixes.loc["recommended", "recovered_high"] == pytest.approx(0.9 + half_width)


def test_a_mean_gain_over_fewer_seeds_says_so():
    note = summarise(condition(history_gain=[0.1, math.nan, 0.3]))["note"].item()
    assert note == "History gain: insufficient data in 1 of 3 seeds."


def test_a_clean_score_stands_beside_policies_with_no_baseline_run():
    remedy = condition(perturbation="blind", agent="recurrent", mvs=1.0)
    for runs in (runs_of(condition(), remedy), random_reference()):
        assert summarise(runs)["baseline_mvs_mean"].iloc[-1] == pytest.approx(0.3)


def test_any_names_can_be_read_back_from_a_cell():
    for names in ([], ["reward"], ["water level", "reward", 'pipe 2"', "a,b", "x\ny"]):
        assert next(csv.reader([names_in_a_cell(names)], delimiter=" ")) == names
