from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict

from benchmarks.payoff_logs import idle_actions, p_values_of
from benchmarks.pomdps.model import PomdpEnv
from benchmarks.pomdps.tasks import TASKS
from markovscope import InputError, PayoffResult, Trajectories, payoff, write_report
from markovscope.agents.policies import RandomPolicy
from markovscope.agents.rollouts import roll_out
from markovscope.cli.main import main
from markovscope.payoffs.logged import halves
from markovscope.payoffs.logged.regression import RidgeFit
from markovscope.payoffs.logged.returns import Stretches
from markovscope.payoffs.logged.transitions import PastCode, transitions_of


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(halves, "_SIMULATED_STEPS", 1_000)


@cache
def log_of(name):
    env = PomdpEnv(TASKS[name])
    return roll_out(env, RandomPolicy(env.action_space), steps=3_000, seed=0)


def test_the_estimates_match_the_exact_solution(tmp_path):
    task, log = TASKS["Previous symbol"], log_of("Previous symbol")
    result = payoff(log, frames=2)
    assert (result.verdict, result.log.worth_trying) == ("pays", "yes")
    assert result.arms["history"].mean == pytest.approx(task.best_return, abs=0.3)
    assert result.arms["as_is"].mean == pytest.approx(task.memoryless_return, abs=0.3)
    assert (
        result.arms["logged"].interval[0] < task.random_return < result.arms["logged"].interval[1]
    )
    assert result.log.reward_p_value < 0.001 < result.log.state_p_value
    assert "saw something that the log lacks" in result.warnings[-1]
    assert {"seen_lag1", "action_lag1"} <= set(result.fix(log).observation_names)
    assert PayoffResult.from_json(result.to_json()) == result
    write_report(result, tmp_path / "page.html")
    assert "learned with 1 past step" in (tmp_path / "page.html").read_text()


def test_history_that_predicts_but_does_not_help_is_no_gain():
    result = payoff(log_of("Predictable questions"), frames=2)
    assert (result.verdict, result.log.worth_trying, result.remedy) == ("no_gain", "yes", None)


def test_memory_beyond_the_window_withholds_no_gain():
    result = payoff(log_of("T-maze, 2 steps"), frames=2)
    assert result.share < 0.05
    assert result.verdict == "unclear"
    assert "memory beyond 1 past step" in result.reason


def test_actions_that_follow_the_state_and_change_nothing_are_not_worth_learning():
    result = payoff(idle_actions("a policy that reacts", 0))
    assert (result.verdict, result.log.worth_trying) == ("unclear", "no")
    assert list(result.arms) == ["logged"]


def test_a_drift_that_actions_and_states_share_is_no_effect_and_hides_none():
    logs = [idle_actions("a shared trend", seed) for seed in range(10)]
    assert np.mean(np.array([p_values_of(log, 0) for log in logs]) <= 0.05) <= 0.15
    pushed = logs[0].replace(observations=logs[0].observations + np.roll(logs[0].actions, 1) / 2)
    assert p_values_of(pushed, 0)[0] < 0.001


def test_a_log_that_never_explores_gets_no_estimate():
    log = idle_actions("slow series", 0)
    result = payoff(log.replace(actions=2 * log.observations))
    assert (result.verdict, result.log.worth_trying) == ("unclear", "no")
    assert list(result.arms) == ["logged"]
    assert result.log.exploration < 0.01


def test_an_effect_that_little_exploration_shows_gets_neither_an_estimate_nor_a_no():
    action = np.random.default_rng(0).normal(size=20).repeat(100)
    state = action + np.random.default_rng(1).normal(scale=0.1, size=2_000)
    result = payoff(Trajectories(np.roll(state, 1), action, -state))
    assert result.log.exploration < 0.05
    assert (result.log.worth_trying, list(result.arms)) == ("unclear", ["logged"])


def test_the_command_takes_a_formula_and_keeps_names_as_text(tmp_path, capsys):
    random = np.random.default_rng(0)
    pd.DataFrame({"<b>x</b>": random.normal(size=900), "u": random.normal(size=900)}).to_csv(
        log := tmp_path / "log.csv", index=False
    )
    command = ["payoff", str(log), "--action", "u", "--report", str(tmp_path / "page.html")]
    assert main(command) == 2
    assert "--reward-formula" in capsys.readouterr().err
    assert main([*command, "--reward-formula=1 + 0 * `<b>x</b>`", "--json"]) == 0
    assert PayoffResult.from_json(capsys.readouterr().out).arms["logged"].mean == 100
    assert "<b>x" not in (tmp_path / "page.html").read_text()


def test_short_logs_and_options_for_training_are_answered_plainly():
    log = log_of("Previous symbol")
    assert "500 are needed" in payoff(log, steps=200).reason
    assert "budget ended" in payoff(log, steps=1_000, frames=2, budget=1e-6).reason
    with pytest.raises(InputError, match="recurrent is for an environment"):
        payoff(log, recurrent=True)
    with pytest.raises(InputError, match="Did you mean 'action'"):
        payoff(log, actoin="u")


def test_a_simulated_past_advances_as_a_logged_one_does():
    log = idle_actions("slow series", 0).replace(starts=np.arange(2_000) % 50 == 0)
    code = PastCode.of(log, 3, shorten=False)
    steps = transitions_of(log, code, np.zeros(len(log), dtype=bool))
    within = ~log.starts[1:]
    np.testing.assert_allclose(code.advance(steps)[:-1][within], steps.past[1:][within])
    assert not steps.past[log.starts, code.present :].any()


def test_returns_stop_at_an_end_and_are_unknown_when_cut_short():
    log = Trajectories(range(6), range(6), [1, 2, 4, 8, 16, 32], starts=[1, 0, 0, 1, 0, 0])
    ends = log.replace(terminated=[0, 0, 1, 0, 0, 0])
    np.testing.assert_array_equal(Stretches.of(ends, 2).returns, [3, 6, 4, 24, 48, np.nan])


def test_why_episodes_end_is_asked_and_never_guessed():
    starts = np.isin(np.arange(1400) % 7, (0, 3))
    log = Trajectories(*np.random.default_rng(0).normal(size=(3, 1400)), starts=starts)
    unsaid = payoff(log)
    assert (unsaid.verdict, unsaid.arms) == ("unclear", {})
    assert "--early-ends terminal" in unsaid.advice

    marked = payoff(log.replace(terminated=np.arange(1400) % 7 == 2))
    assert payoff(log, early_ends="terminal") == marked
    assert marked.log.whole_episodes
    assert not payoff(log, early_ends="truncated").log.whole_episodes
    with pytest.raises(InputError, match="Did you mean 'terminal'"):
        payoff(log, early_ends="terminated")


def test_a_log_of_few_uneven_episodes_is_answered_with_a_warning():
    starts = np.isin(np.arange(600), (0, 150, 400))
    log = Trajectories(*np.random.default_rng(0).normal(size=(3, 600)), starts=starts)
    for early_ends, warned in ((None, True), ("truncated", False)):
        result = payoff(log, early_ends=early_ends)
        assert "logged" in result.arms
        assert any("terminal state" in warning for warning in result.warnings) == warned


def test_the_ridge_regression_is_that_of_scikit_learn():
    inputs, targets = np.split(np.random.default_rng(0).normal(size=(50, 7)), [5], axis=1)
    fit = RidgeFit.of(inputs, targets)
    stock = Ridge(alpha=fit.penalties).fit(inputs, targets)
    np.testing.assert_allclose(fit(inputs), stock.predict(inputs), atol=1e-9)
    held_out = cross_val_predict(stock, inputs, targets, cv=3)
    np.testing.assert_allclose(fit.out_of_fold(inputs, targets), held_out, atol=1e-9)
