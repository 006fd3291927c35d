import json
import random
from functools import cache
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from markovscope import ProbeResult, probe, write_report
from markovscope.cli.main import main
from markovscope.errors import InputError
from markovscope.wrappers import ActionDelay, ObservationDelay, WhiteNoiseChannels
from support import planted_envs
from support.planted_envs import HIDDEN, Cart, FaceDown, Fuel, Mass, Opaque, Queue, WallClock

QUICK = {"steps": 400, "horizon": 4, "verify": False}


@cache
def probed(make_env):
    return probe(make_env, **QUICK)


@pytest.mark.parametrize("kind", HIDDEN)
def test_exactly_the_planted_state_is_named(kind):
    result = probed(kind)
    assert sorted(result.hidden) == HIDDEN[kind]
    assert result.verdict == ("not_markov" if HIDDEN[kind] else "markov")


def test_a_variable_comes_with_what_it_drives_and_the_line_that_sets_it():
    (fuel,) = probed(Fuel).variables
    assert list(fuel.drives) == ["terminated"]
    assert fuel.file == planted_envs.__file__
    assert "self.fuel -= " in Path(fuel.file).read_text().splitlines()[fuel.line - 1]
    assert {"unwrapped.total", "unwrapped.log", "unwrapped.t"} < set(probed(Fuel).idle)


def test_what_no_history_reveals_leaves_the_observation_markov_but_incomplete():
    result = probe(FaceDown, **QUICK | {"steps": 800})
    assert (result.verdict, result.hidden) == ("markov", ("unwrapped.side",))
    assert "incomplete" in result.reason


def test_a_wrappers_state_is_found_and_the_fix_passes_a_second_probe():
    result = probe(lambda: ActionDelay(Cart(), steps=1), **QUICK | {"verify": True})
    assert [path.partition(".")[0] for path in result.hidden] == ["ActionDelay"]
    assert result.fixed_verdict == "markov"
    with pytest.raises(InputError, match="no ActionDelay wrapper"):
        result.fix(Cart())


def test_twins_are_found_through_a_late_sensor():
    result = probed(lambda: ObservationDelay(gym.make("Pendulum-v1"), "angular_velocity", steps=2))
    confirmed = {variable.path for variable in result.variables if variable.twins}
    assert confirmed == set(result.hidden) == {"ObservationDelay._readings", "unwrapped.state[1]"}


def test_white_noise_that_is_drawn_a_block_at_a_time_is_no_state():
    result = probed(lambda: WhiteNoiseChannels(gym.make("Pendulum-v1"), count=1))
    assert not result.hidden and "Noise      WhiteNoiseChannels" in str(result)


def test_a_stored_result_fixes_a_factory_and_leaves_the_steps_as_they_were():
    result = ProbeResult.from_json(probed(Queue).to_json())
    assert result == probed(Queue)
    plain, fixed = Queue(), result.fix(Queue)()
    plain.reset(seed=3), fixed.reset(seed=3)
    for push in (0.25, 0.5, -0.75):
        expected, seen = (env.step(np.array([push]))[0] for env in (plain, fixed))
        assert fixed.observation_space.contains(seen) and (seen[:2] == expected).all()
    assert {0.5, -0.75} < set(seen[2:].tolist())


def test_state_out_of_reach_is_inconclusive_until_a_getter_gives_it():
    assert probed(Opaque).verdict == "inconclusive" and "unwrapped.engine" in probed(Opaque).reason
    access = {
        "get_state": lambda env: {"level": env.engine.get()},
        "set_state": lambda env, state: env.engine.set(state["level"]),
    }
    result = probe(Opaque, **access, **QUICK | {"verify": True})
    assert (result.hidden, result.fixed_verdict) == (("state.level",), "markov")


def test_an_environment_that_cannot_be_replayed_is_inconclusive():
    result = probed(WallClock)
    assert (result.verdict, result.hidden) == ("inconclusive", ())
    assert "cannot be replayed" in result.reason
    with pytest.warns(UserWarning, match="added nothing"):
        result.fix(WallClock())


def test_a_policy_decides_which_states_are_judged():
    assert probe(Fuel, policy=lambda _: np.zeros(1), **QUICK).verdict == "markov"


def test_mujoco_state_is_complete_unless_a_velocity_is_hidden(capsys):
    command = "probe --env InvertedPendulum-v5 --steps 200 --horizon 2 --json --require-markov"
    assert main([*command.split(), "--hide", "2"]) == 1
    answer = json.loads(capsys.readouterr().out)
    assert (answer["hidden"], answer["fixed_verdict"]) == (["unwrapped.data.qvel[0]"], "markov")


def test_mujoco_neither_warns_nor_writes_a_log(tmp_path, monkeypatch, capfd):
    class Unstable(gym.Wrapper):
        def step(self, action):
            self.unwrapped.data.qvel[0] = 1e20
            return super().step(action)

    monkeypatch.chdir(tmp_path)
    probe(lambda: Unstable(gym.make("InvertedPendulum-v5")), steps=200, horizon=2, verify=False)
    assert not list(tmp_path.iterdir()) and "WARNING" not in "".join(capfd.readouterr())


def test_a_seed_fixes_the_answer_and_the_callers_generators_are_kept():
    before = random.getstate()
    assert probe(Mass, **QUICK) == probed(Mass)
    assert random.getstate() == before


def test_it_never_writes_to_an_instance_that_it_was_given():
    env = gym.make("CartPole-v1")
    for source in (env, lambda: env, "log.csv"):
        with pytest.raises(InputError, match="instances that it makes itself"):
            probe(source)
    assert env.unwrapped.state is None


def test_the_page_has_the_answer_and_three_pictures(tmp_path):
    write_report(probed(Mass), tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert page.count("data:image/png") == 3 and "planted_envs.py:" in page
