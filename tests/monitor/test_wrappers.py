import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from markovscope import InputError, MarkovMonitor, VectorMarkovMonitor
from markovscope.environments.creation import make_env
from markovscope.wrappers import MuteSensor
from support.exact_envs import SPACES, Counter, Sampler


class Echo(gym.Env):
    """`signal` is white noise, which follows its value before last while `echoing` is set."""

    observation_names = ("signal", "other")

    def __init__(self, echoing=False):
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (2,), dtype=np.float64)
        self.action_space = gym.spaces.Discrete(2)
        self.echoing, self.past = echoing, np.zeros((2, 2))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.past[-1], {}

    def step(self, action):
        noise = self.np_random.normal(size=2)
        self.past = np.array([self.past[1], noise + self.echoing * self.past[0] * [0.9, 0]])
        return self.past[-1], 0.0, False, False, {}


def drive(env, steps):
    """Act at random, and return each step's info."""
    env.action_space.seed(0)
    infos = []
    for _ in range(steps):
        *_, terminated, truncated, info = env.step(env.action_space.sample())
        infos.append(info)
        if np.ndim(terminated) == 0 and (terminated or truncated):
            env.reset()
    return infos


def monitored(env, **options):
    env = MarkovMonitor(env, **options)
    env.reset(seed=0)
    return env


def test_an_alarm_names_the_variable_sounds_once_and_rearms_after_recovery():
    heard = []
    env = monitored(Echo(), on_alarm=heard.append, floor=0.1)
    for echoing in (False, False, True, True, False, False, True):
        env.unwrapped.echoing = echoing
        info = drive(env, 1000)[-1]
    assert [(a.kind, a.variables, a.step) for a in heard] == [
        ("history_gain", ("signal",), 3000),
        ("history_gain", ("signal",), 7000),
    ]
    assert env.alarms == tuple(heard)
    assert info == {"history_gain": pytest.approx(0.81, abs=0.15), "markov_alarms": (heard[1],)}


def test_a_muted_sensor_raises_both_alarms_and_they_are_logged(caplog):
    env = monitored(MuteSensor(make_env("Pendulum-v1"), "angular_velocity", after=1000))
    drive(env, 999)
    assert env.alarms == ()
    drive(env, 1001)
    flatline, gain = env.alarms
    assert (flatline.kind, flatline.variables) == ("flatline", ("angular_velocity",))
    assert gain.kind == "history_gain"
    assert {"sin_theta", "cos_theta"} <= set(gain.variables)
    assert caplog.messages == [str(flatline), str(gain)]


def test_a_clean_environment_is_measured_on_schedule_and_stays_quiet():
    env = monitored(make_env("CartPole-v1"), window=600, every=400)
    infos = drive(env, 1500)
    assert [step for step, info in enumerate(infos, 1) if info] == [600, 1000, 1400]
    assert env.alarms == ()
    assert env.latest.gain < 0.01
    assert len(env.window()) == 600


@pytest.mark.parametrize(
    ("reading", "flagged"),
    [
        pytest.param(lambda t: min(t, 300), True, id="freezes"),
        pytest.param(lambda t: t if t < 300 else np.nan, True, id="goes_missing"),
        pytest.param(lambda t: 0, False, id="always_constant"),
        pytest.param(lambda t: min(t, 400) // 3, False, id="often_rests"),
        pytest.param(lambda t: t if t < 300 or t > 450 else 300, False, id="pauses"),
    ],
)
def test_only_a_lively_sensor_can_flatline(reading, flagged):
    env = gym.wrappers.TransformObservation(Counter(), lambda o: [reading(o[0]), *o[1:]], None)
    env = monitored(env)
    drive(env, 900)
    assert [alarm.variables for alarm in env.alarms] == [("a",)] * flagged


@pytest.mark.parametrize("name", ["discrete", "dict"])
def test_structured_spaces_are_measured(name):
    env = monitored(Sampler(SPACES[name], SPACES["tuple"]), window=300)
    drive(env, 300)
    assert env.latest.samples == 299
    assert env.alarms == ()


@pytest.mark.filterwarnings("ignore:.*WARN.*")
def test_passes_gymnasiums_checker_and_keeps_its_settings_in_the_spec():
    env = MarkovMonitor(make_env("CartPole-v1"), window=200, on_alarm=print)
    check_env(env, skip_render_check=True)
    rebuilt = gym.make(env.spec)
    rebuilt.reset(seed=0)
    assert "history_gain" in drive(rebuilt, 200)[-1]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_vector_copies_never_mix_and_no_step_crosses_a_reset(mode):
    copies = [lambda k=k: gym.wrappers.TimeLimit(Counter(rate=k), 3 + k) for k in (1, 2)]
    envs = VectorMarkovMonitor(SyncVectorEnv(copies, autoreset_mode=AutoresetMode(mode)))
    envs.reset(seed=0)
    for _ in range(30):
        truncated = envs.step(np.zeros((2, 1)))[3]
        if mode == "Disabled" and truncated.any():
            envs.reset(options={"reset_mask": truncated})
    window = envs.window()
    episodes = [tuple(window.column("a")[start:stop]) for start, stop in window.segments()]
    whole = {(1, 2, 3, 4), (2, 4, 6, 8, 10)}
    assert whole <= set(episodes) <= whole | {(1, 2)}  # one episode may be unfinished
    assert window.observation_names == ("a", "b", "c")


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_vector_environments_keep_their_names_and_take_any_sequence_of_actions(mode):
    envs = gym.wrappers.vector.NormalizeObservation(gym.make_vec("CartPole-v1", 2, mode))
    envs = VectorMarkovMonitor(envs)
    envs.reset(seed=0)
    envs.step((0, 1) if mode == "sync" else np.array([0, 1]))
    assert envs.window().observation_names[0] == "cart_position"
    assert envs.window().column("action").tolist() == [0, 1]


def test_vector_copies_share_one_window():
    envs = VectorMarkovMonitor(SyncVectorEnv([lambda: Echo(True)] * 8), names=["x", "y"])
    envs.reset(seed=0)
    drive(envs, 200)
    assert [(alarm.variables, alarm.step) for alarm in envs.alarms] == [(("x",), 1000)]
    assert len(envs.window()) == 1000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 10}, "from 200"),
        ({"every": 0}, "every is 0"),
        ({"floor": 2}, "floor is 2"),
        ({"on_alarm": "print"}, "Give a function"),
        ({"windows": 500}, "Did you mean 'window'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        MarkovMonitor(Counter(), **options)


def test_the_wrong_wrapper_points_to_the_right_one():
    with pytest.raises(InputError, match="Use VectorMarkovMonitor"):
        MarkovMonitor(SyncVectorEnv([Counter]))
    with pytest.raises(InputError, match="Use MarkovMonitor"):
        VectorMarkovMonitor(Counter())


def test_the_wrapper_does_not_import_torch():
    code = "import sys; from markovscope import MarkovMonitor; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_a_reset_does_not_pass_for_a_change_in_a_stuck_sensor(mode):
    class Sticks(gym.Env):
        """After 300 steps, the reading stays as each episode's reset drew it."""

        observation_space, action_space = gym.spaces.Box(0, 1, (1,), float), gym.spaces.Discrete(2)
        steps = 0

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.reading = self.np_random.random(1)
            return self.reading, {}

        def step(self, action):
            self.steps += 1
            self.reading = self.np_random.random(1) if self.steps < 300 else self.reading
            return self.reading, 0.0, False, self.steps % 50 == 0, {}

    envs = VectorMarkovMonitor(SyncVectorEnv([Sticks], autoreset_mode=mode))
    envs.reset(seed=0)
    drive(envs, 700)
    assert [alarm.kind for alarm in envs.alarms] == ["flatline"]
