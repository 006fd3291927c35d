import warnings
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

from markovscope import InputError, check
from markovscope.diagnosis import api
from markovscope.environments.naming import observation_columns
from markovscope.measures.history_gain.result import HistoryGain
from markovscope.sources import views
from markovscope.sources.driving import Driver
from markovscope.wrappers import ActionDelay, DropDimensions, NameDimensions
from support.exact_envs import SPACES, Counter, Sampler

BRIEF = {"steps": 40, "lags": 1}


def blind_cartpole():
    return DropDimensions(gym.make("CartPole-v1"), ["cart_velocity", "pole_angular_velocity"])


@pytest.fixture(scope="module")
def blind():
    return check(blind_cartpole(), steps=2_000, lags=3)


def test_hidden_velocities_are_found_and_the_fix_restores_the_property(blind):
    assert blind.verdict == "not_markov"
    assert set(blind.culprits) == {"cart_position", "pole_angle"}
    assert check(blind.fix(blind_cartpole()), steps=2_000, lags=3).verdict == "markov"


def test_a_fix_from_a_log_with_other_names_matches_columns_by_position(blind):
    logged = replace(blind, roles={"state": ("x", "theta")}, history=(("theta", 1),))
    fixed = replace(logged, history_scales={"theta": 0.1}).fix(blind_cartpole())
    assert observation_columns(fixed).names[-1] == "pole_angle_lag1"


def test_a_fix_that_matches_by_neither_name_nor_position_says_how_to_match_it(blind):
    logged = replace(
        blind, roles={"state": ("x", "theta")}, history=(("theta", 1),), history_scales={}
    )
    with pytest.raises(InputError, match=r"\(x, theta\).*share no name.*NameDimensions"):
        logged.fix(gym.make("CartPole-v1"))
    named = NameDimensions(gym.make("CartPole-v1"), ["x", "v", "theta", "omega"])
    assert observation_columns(logged.fix(named)).names[-1] == "theta_lag1"


def test_an_action_delay_is_reported_with_its_length():
    result = check(ActionDelay(gym.make("CartPole-v1"), steps=2), steps=2_000, lags=3)
    assert result.action_delay == 2
    assert "2 steps late" in " ".join(str(result).split())


def test_late_actions_in_an_environment_are_not_taken_for_a_shifted_log():
    env = ActionDelay(gym.make("CartPole-v1"), steps=1)
    logged = check(Driver(env, None, seed=0).gather(1_000), lags=1)
    assert any("one row late" in warning for warning in logged.warnings)
    assert not any("one row late" in w for w in check(env, steps=1_000, lags=1).warnings)


@pytest.mark.parametrize("space", list(SPACES))
def test_every_kind_of_space_can_be_checked(space):
    env = Sampler(SPACES[space], SPACES[space])
    result = check(env, steps=300, lags=1)
    assert result.verdict != "not_markov"
    assert result.roles["state"] == observation_columns(env).names


def test_the_users_environment_stays_open_and_keeps_its_random_streams(monkeypatch):
    def draws(env):
        return [*env.reset()[0], *(env.action_space.sample() for _ in range(20))]

    checked, untouched = gym.make("CartPole-v1"), gym.make("CartPole-v1")
    for env in (checked, untouched):
        env.reset(seed=5)
        env.action_space.seed(5)
    monkeypatch.setattr(checked, "close", lambda: pytest.fail("closed"))
    check(checked, **BRIEF)
    assert draws(checked) == draws(untouched)


def test_a_seed_fixes_the_answer():
    first, again, other = (check("CartPole-v1", steps=400, lags=1, seed=s) for s in (1, 1, 2))
    assert first == again != other


def test_a_function_drives_the_environment_and_sees_what_state_leaves_out():
    env = Counter()
    result = check(env, policy=lambda seen: seen[2:] % 3, state=["a"], **BRIEF)
    assert np.ravel(env.actions)[:4].tolist() == [1, 2, 0, 1]
    assert result.roles["state"] == ("a",)


def test_a_model_drives_the_same_way_in_memory_and_from_its_file(tmp_path):
    from stable_baselines3 import PPO

    model = PPO("MlpPolicy", Counter(), seed=0, device="cpu")
    model.save(tmp_path / "model")
    live, saved = Counter(), Counter()
    check(live, policy=model, **BRIEF)
    check(saved, policy=tmp_path / "model.zip", **BRIEF)
    assert live.actions[0] == model.predict(np.ones(3), deterministic=True)[0]
    np.testing.assert_array_equal(live.actions, saved.actions)


@pytest.mark.parametrize(
    ("settled_at", "steps_needed", "steps", "taken"),
    [
        (100, 1, None, 100),
        (200, 1, None, 200),
        (999, 1, None, 300),
        (999, 1, 50, 50),
        (999, None, None, 100),
    ],
)
def test_more_steps_are_taken_only_while_they_could_help(
    monkeypatch, settled_at, steps_needed, steps, taken
):
    def undecided_at_first(trajectories, settings, **options):
        verdict = "markov" if trajectories.steps >= settled_at else "inconclusive"
        return HistoryGain(verdict, "", steps_needed=steps_needed)

    monkeypatch.setattr(views, "history_gain", undecided_at_first)
    monkeypatch.setattr(api, "CHECK_STEPS", (100, 200, 300))
    env = Counter()
    assert check(env, steps=steps).steps == taken == len(np.unique(env.actions))


REFUSALS = {
    "Did you mean 'CartPole-v1'": lambda: check("Cartpole-v1"),
    "must take no arguments": lambda: check(lambda size: gym.make("CartPole-v1")),
    "A str is no Gymnasium environment": lambda: check(lambda: "CartPole-v1"),
    "The policy failed at step 0. ZeroDiv": lambda: check("CartPole-v1", policy=lambda _: 1 // 0),
    "a list of environments": lambda: check([lambda: gym.make("CartPole-v1")] * 2),
    "not a policy": lambda: check("CartPole-v1", policy=3),
    "no model at": lambda: check("CartPole-v1", policy="absent/model.zip"),
    "actions lie in Discrete": lambda: check("CartPole-v1", policy=lambda seen: 7),
    "a whole number from 1 to": lambda: check("CartPole-v1", steps=10**10),
    "no time column": lambda: check("CartPole-v1", time="t"),
}


@pytest.mark.parametrize("message", list(REFUSALS))
def test_bad_input_is_refused_with_its_cause(message):
    with pytest.raises(InputError, match=message):
        REFUSALS[message]()


@pytest.mark.parametrize(
    ("library", "base", "adapter"),
    [
        ("gym.core", "Env", "GymV26CompatibilityV0"),
        ("gym.vector.vector_env", "VectorEnv", "SyncVectorEnv"),
        ("pettingzoo.utils.env", "ParallelEnv", "pettingzoo_env_to_vec_env_v1"),
        ("pettingzoo.utils.env", "AECEnv", "aec_to_parallel"),
    ],
)
def test_another_librarys_environment_gets_the_line_that_adapts_it(library, base, adapter):
    theirs = type(base, (), {"__module__": library, "step": print, "reset": print})
    with pytest.raises(InputError, match=adapter):
        check(type("UsersEnv", (theirs,), {})())


def test_a_slow_environment_does_not_use_up_the_budget(monkeypatch):
    env = Counter()
    monkeypatch.setattr("time.process_time", lambda: float(len(env.actions)))  # a second a step
    assert not check(env, steps=200, budget=60).cut_short


def test_a_fix_that_adds_nothing_warns_unless_the_state_is_markov():
    env = gym.make("MountainCar-v0")
    result = check(env, steps=100)
    with pytest.warns(UserWarning, match="added nothing: the verdict is inconclusive") as caught:
        assert result.fix(env) is env
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        assert replace(result, verdict="markov").fix(env) is env
