from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from threading import Event

import gymnasium as gym
import numpy as np
import pytest

from benchmarks.pomdps.model import PomdpEnv
from benchmarks.pomdps.tasks import TASKS
from markovscope import InputError, PayoffResult, check, payoff, write_report
from markovscope.agents.agent import Agent
from markovscope.cli.main import main
from markovscope.data.summaries import Summary
from markovscope.environments.history import History
from markovscope.payoffs.remedies import recurrent_code, wrapper_code
from markovscope.payoffs.training import arms, survey
from markovscope.study.config.loading import load_config
from markovscope.study.training_record import TrainingRecord

TASK = TASKS["Previous symbol"]
FAST = {"n_steps": 128, "n_epochs": 4, "learning_rate": 0.01, "gamma": 0.5}
AGENT = {"settings": FAST | {"policy_kwargs": {"net_arch": [16]}}}
make_env = partial(PomdpEnv, TASK)


@pytest.fixture(autouse=True)
def small_and_private(monkeypatch, tmp_path):
    monkeypatch.setattr(survey, "SURVEY_STEPS", 500)
    monkeypatch.setattr(
        "markovscope.payoffs.training.comparison.user_cache_path", lambda _: tmp_path / "cache"
    )


@cache
def checked():
    return check(make_env(), steps=2_000)


def quick(source=make_env, **options):
    return payoff(source, **{"agent": AGENT, "check": checked(), "workers": 1} | options)


def first_observations(env):
    return [env.reset(seed=0)[0], *(env.step(action)[0] for action in (0, 2, 1))]


def test_the_arms_reach_the_exact_returns_and_the_code_applies_the_remedy(tmp_path):
    result = quick(steps=3_000)
    assert result.verdict == "pays"
    assert result.arms[result.remedy].mean == pytest.approx(TASK.best_return, abs=0.4)
    for arm in ("as_is", "placebo"):
        assert result.arms[arm].mean == pytest.approx(TASK.memoryless_return, abs=0.5)
    assert "this learner and this budget" in str(result)
    assert PayoffResult.from_json(result.to_json()) == result

    exec(result.code, names := {"env": make_env()})
    np.testing.assert_array_equal(*map(first_observations, (names["env"], result.fix(make_env()))))
    write_report(result, tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text().count("<img") == 2


def test_an_interrupted_call_resumes_with_the_same_answer(tmp_path):
    def interrupt(step):
        if step.startswith("Trained 8"):
            raise KeyboardInterrupt

    options = {"steps": 256, "agent": {"settings": FAST | {"learning_rate": 1e-9}}}
    with pytest.raises(KeyboardInterrupt):
        quick(progress=interrupt, **options)
    resumed, afresh = quick(**options), quick(**options)
    assert (resumed.training.reused, afresh.training.reused) == (12, 0)
    assert resumed.arms == afresh.arms
    assert (resumed.verdict, resumed.remedy) == ("unclear", None)
    assert "No arm beats random actions" in resumed.reason


def test_two_like_calls_at_once_take_turns():
    options, waiting, second = {"steps": 128, "budget": 1e-6}, Event(), []

    def note_the_wait(step):
        if step.startswith("Waiting"):
            waiting.set()

    def start_the_second(step):
        if step.startswith("Trained"):
            second.append(pool.submit(quick, progress=note_the_wait, **options))
            assert waiting.wait(timeout=300)

    with ThreadPoolExecutor(1) as pool:
        first = quick(progress=start_the_second, **options)
    assert second[0].result().arms == first.arms


def test_a_folder_is_reused_only_by_the_same_environment(tmp_path):
    options = {"steps": 128, "budget": 1e-6, "folder": tmp_path / "runs"}
    assert "budget does not cover" in quick(**options).reason
    assert quick(make_env(), **options).training.reused == 4
    doubled = gym.wrappers.TransformReward(make_env(), lambda reward: 2 * reward)
    assert quick(doubled, **options).training.reused == 0


def test_the_placebo_is_as_wide_as_the_fix_and_tells_nothing():
    designs = arms.feedforward_arms(make_env, Agent(), checked(), frames=4, seed=0)
    fixed, placebo = (survey.survey(designs[arm].make_env, 1) for arm in ("fix", "placebo"))
    assert placebo.observations.shape == fixed.observations.shape
    np.testing.assert_array_equal(placebo.rewards, fixed.rewards)

    def link_to_the_past(seen):
        added = seen[1:, 3:][:, seen[1:, 3:].std(axis=0) > 0]
        return np.abs(np.corrcoef(seen[:-1, 0], added.T)[0, 1:]).max()

    assert link_to_the_past(placebo.observations) < 0.2 < link_to_the_past(fixed.observations)


def test_the_code_for_a_fix_keeps_its_summaries():
    history = History([("action", 2)], summaries=(Summary("first", "seen"), Summary("steps")))
    exec(wrapper_code(history), names := {"env": make_env()})
    np.testing.assert_array_equal(
        *map(first_observations, (names["env"], history.wrap(make_env())))
    )


def test_the_ceiling_shows_the_state_that_the_probe_found():
    result = quick(steps=128, budget=1e-6, ceiling=True)
    assert "unwrapped.state" in result.arms["hidden_state"].description


@pytest.mark.parametrize("make_env", [make_env, partial(gym.make, "Pendulum-v1")])
def test_the_code_for_an_lstm_builds_the_learner_that_was_trained(make_env):
    design = arms.recurrent_arms(make_env, Agent(), seed=0)["recurrent"]
    exec(recurrent_code(design.history, design.agent), names := {"make_env": make_env})
    model, agent = names["model"], design.agent
    assert model.observation_space.shape == design.make_env().observation_space.shape
    assert (model.n_envs, model.n_steps) == (agent.n_envs, agent.settings["n_steps"])
    assert (model.lr_schedule(1), model.lr_schedule(0), model.clip_range(0.5)) == (3e-3, 0, 0.1)
    assert model.policy.lstm_actor.hidden_size == arms.LSTM_UNITS


def test_the_lstm_and_its_placebo_train_on_discrete_observations():
    result = quick(steps=512, budget=1e-6, recurrent=True)
    for arm in ("recurrent", "recurrent_placebo"):
        assert 0 < result.arms[arm].mean < TASK.best_return


def test_the_study_of_fixes_measures_this_lstm():
    for entry in load_config(Path("fixes")).environments.values():
        measured = entry.fixes.recurrent
        user = Agent(settings={"gamma": measured.settings["gamma"]})
        ours = arms.recurrent_arms(make_env, user, seed=0)["recurrent"].agent
        assert Agent("recurrent_ppo", measured.settings, n_envs=measured.n_envs) == ours


def test_a_run_is_scored_by_the_episodes_that_ended_in_each_part():
    run = TrainingRecord("compiled", 100, episode_returns=(1.0, 3.0), episode_ends=(20, 50))
    np.testing.assert_array_equal(run.mean_returns(2), [2, np.nan])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"agent": {"gamma": 0.9}}, "go in 'settings'"),
        ({"agent": "ppo"}, "Give a mapping"),
        ({"state": "seen"}, "state is for a log"),
        ({"budget": -1}, "budget is -1"),
        ({"source": partial(lambda env: env, make_env())}, "a new Gymnasium environment"),
    ],
)
def test_bad_options_are_refused_before_training(options, message):
    with pytest.raises(InputError, match=message):
        quick(**options)


def test_the_command_trains_the_given_agent(capsys, monkeypatch):
    monkeypatch.setattr("markovscope.payoffs.training.comparison.check", partial(check, steps=500))
    flags = "--env CartPole-v1 --hide *velocity --steps 256 --budget 0.001 --workers 1 --json"
    assert main(["payoff", *flags.split(), "--agent", "{settings: {n_steps: 1.28e2}}"]) == 0
    printed = capsys.readouterr()
    result = PayoffResult.from_json(printed.out)
    assert (result.verdict, result.training.agent["settings"]) == ("unclear", {"n_steps": 128})
    assert result.check.roles["state"] == ("cart_position", "pole_angle")
    assert "Training to 1 seed" in printed.err


def test_the_command_refuses_an_agent_with_a_repeated_key(capsys):
    assert main(["payoff", "--env", "CartPole-v1", "--agent", "{n_envs: 2, n_envs: 4}"]) == 2
    assert "'n_envs' appears twice" in capsys.readouterr().err
