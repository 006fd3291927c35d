import json
import re
from functools import cache

import gymnasium as gym
import numpy as np
import pytest

from markovscope import SelectResult, select, write_report
from markovscope.cli.main import main
from markovscope.errors import InputError
from support import planted_logs as logs
from support.planted_envs import Cart
from support.planted_logs import normal, planted_log, with_decoys, with_leaks


def spring_log():
    return with_leaks(with_decoys(planted_log(logs.spring, normal("x", "v", "lamp")), "v"))


@cache
def spring():
    return select(spring_log().assign(note=None), state="x,lamp")


def test_the_missing_variable_is_added_once_and_the_idle_one_dropped():
    result = spring()
    assert (result.verdict, result.add, result.drop) == ("markov", ("v",), ("lamp",))
    assert result.duplicates == {"scaled": "v"} and list(result.refused) == ["note"]
    assert result.before.gain > 0.3 and result.after.gain < 0.01


def test_leaks_of_the_future_are_refused_and_nothing_else():
    assert set(spring().leaks) == {"ahead", "centred", "to_go"}
    assert spring().leaks["ahead"] == "is x 2 steps later"


def test_a_stored_result_fixes_a_log():
    result = SelectResult.from_json(spring().to_json())
    assert result == spring()
    assert result.fix(spring_log()).observation_names == ("x", "lamp", "v")
    fixed = result.fix(spring_log(), drop=True)
    assert (fixed.observations == spring_log()[["x", "v"]]).all(axis=None)


def test_a_log_that_was_read_with_split_points_is_not_fixed_without_them():
    log, splits = spring_log()[["x", "v"]].head(300), np.array([100, 200])
    result = select(log, state="x", episode=splits, budget=1e-6)
    with pytest.raises(InputError, match="split points"):
        result.fix(log)
    assert result.fix(log, episode=splits).episodes == 3


def test_a_fix_that_adds_nothing_to_a_doubtful_state_warns():
    log = spring_log()[["x"]].head(100)
    with pytest.warns(UserWarning, match="added nothing"):
        assert select(log).fix(log).observation_names == ("x",)


def test_the_page_has_the_answer_and_two_pictures(tmp_path):
    write_report(spring(), tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert page.count("data:image/png") == 2 and "Markov with v" in page


def test_what_drives_an_addition_is_added_too_even_if_the_policy_saw_it():
    log = planted_log(logs.chain, normal("x", "h", "deep"), policy=lambda s: -0.5 * s["h"])
    result = select(log, state="x", reward="none")
    assert result.added_for == {"h": "x", "deep": "h"} and not result.leaks
    assert "seen more than the state" in result.warnings[-1]


def test_fresh_noise_is_not_added_and_what_sets_the_rewards_spread_is_kept():
    result = select(planted_log(logs.gusts, normal("x", "gust", "calm")), state="x,calm")
    assert (result.verdict, result.add, result.drop) == ("markov", (), ())
    assert result.needed_for["calm"] == "reward"


@pytest.mark.parametrize(
    ("reward", "why"), [({}, "have neither.*--reward"), ({"reward": 1.0}, "neither varies")]
)
def test_without_a_reward_to_go_by_the_answer_says_why_it_drops_nothing(reward, why):
    result = select(spring_log()[["x", "v"]].head(600).assign(**reward), state="x,v")
    assert result.drop == ()
    assert re.search(f"Drop cannot tell: .*{why}", " ".join(str(result).split()))


def test_the_command_says_when_no_candidate_will_do(tmp_path, capsys):
    spring_log().to_csv(tmp_path / "log.csv", index=False)
    flags = "--state x --reward none --candidates noise_*,ahead --json --require-markov"
    assert main(["select", str(tmp_path / "log.csv"), *flags.split()]) == 1
    answer = json.loads(capsys.readouterr().out)
    assert (answer["verdict"], answer["add"], answer["drop"]) == ("not_markov", [], [])
    assert ["x", 1] in answer["after"]["history"]


class Geared(Cart):
    """Reports its gear, a label, in `info`, but not after a reset."""

    def begin(self):
        self.gear = 1

    def force(self, push):
        return push * self.gear

    def step(self, action):
        *outcome, _ = super().step(action)
        self.gear *= -1 if self.np_random.random() < 0.05 else 1
        return *outcome, {"motor": {"gear": "back" if self.gear < 0 else "ahead"}, "t": self.t}


def test_an_info_key_is_added_to_the_environments_observation():
    result = select(Geared, steps=1000, reward="none")
    assert result.add == ("motor_gear",)
    env = result.fix(Geared())
    env.reset(seed=0)
    for _ in range(60):
        observation = env.step(np.zeros(1))[0]
        assert env.observation_space.contains(observation)
        assert observation[2:].tolist() == [env.unwrapped.gear > 0, env.unwrapped.gear < 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: select(spring_log(), state="x", candidates="vv"), "No column matches 'vv'"),
        (lambda: select(spring_log(), candidates=len), "needs an environment"),
        (lambda: select(Cart, candidates=lambda env: env.unwrapped.x), "Return a dict"),
        (lambda: select(gym.make_vec("CartPole-v1")), "single environment"),
        (lambda: spring().fix(Cart()), "Say how to read v"),
    ],
)
def test_bad_input_names_the_remedy(call, message):
    with pytest.raises(InputError, match=message):
        call()
