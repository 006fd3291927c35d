"""The monitor as Gymnasium wrappers. They change nothing that the agent sees."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from gymnasium.vector.utils import iterate

from markovscope.environments.batches import GymnasiumBatch, batch_columns, item_of
from markovscope.environments.columns import Columns
from markovscope.environments.naming import action_columns, observation_columns
from markovscope.errors import InputError
from markovscope.monitor.settings import MonitorSettings
from markovscope.monitor.watch import OnAlarm, Watch, Watching


class MarkovMonitor(Watching, gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Track history gain over a moving window, and raise alarms that name the variable.

    A step's `info` gains `history_gain` when it is measured, and `markov_alarms` when any is new.
    A quiet monitor is no guarantee of safety.

    Args:
        on_alarm: Called with each `Alarm`. By default alarms are logged as warnings.
        settings: `window`, `every`, `lags`, `floor` and `alpha`, as in `MonitorSettings`.

    >>> from markovscope.wrappers import MuteSensor
    >>> env = MuteSensor(gym.make("Pendulum-v1"), "angular_velocity", after=300)
    >>> env = MarkovMonitor(env, on_alarm=print)
    >>> _ = env.reset(seed=0)
    >>> for _ in range(500):
    ...     _ = env.step(np.zeros(1))
    Alarm at step 500: angular_velocity used to vary, and has not for 200 steps. Check the sensor.
    """

    def __init__(self, env: gym.Env, *, on_alarm: OnAlarm | None = None, **settings: Any) -> None:
        if not isinstance(env, gym.Env):
            raise InputError(
                f"MarkovMonitor wraps one Gymnasium environment, not a {type(env).__name__}. Use "
                "VectorMarkovMonitor for Gymnasium's vector environments, and MarkovCallback "
                "for those of Stable-Baselines3."
            )
        gym.utils.RecordConstructorArgs.__init__(
            self, on_alarm=on_alarm, _disable_deepcopy=True, **settings
        )
        gym.Wrapper.__init__(self, env)
        self._watch = Watch(MonitorSettings.from_options(settings), on_alarm)
        self._watch.follow(observation_columns(env), action_columns(env), copies=1)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Reset the environment. The window keeps earlier episodes."""
        observation, info = self.env.reset(seed=seed, options=options)
        self._watch.streams[0].begin(observation)
        return observation, info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        """Step, record, and measure if it is time."""
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._watch.streams[0].add(action, reward, observation, terminated)
        news = self._watch.advance()
        return observation, reward, terminated, truncated, info | news if news else info


class VectorMarkovMonitor(Watching, VectorWrapper):
    """`MarkovMonitor` for a Gymnasium vector environment, whose copies share one window.

    It adds nothing to `info`.

    Args:
        env: The vector environment.
        names: The observation's dimensions, where they cannot be read from the copies.
        on_alarm, settings: As for `MarkovMonitor`.

    >>> envs = VectorMarkovMonitor(gym.make_vec("Pendulum-v1", 4))
    >>> _ = envs.reset(seed=0), envs.step(np.zeros((4, 1)))
    >>> envs.window().observation_names
    ('cos_theta', 'sin_theta', 'angular_velocity')
    """

    def __init__(
        self,
        env: VectorEnv,
        *,
        names: Sequence[str] | None = None,
        on_alarm: OnAlarm | None = None,
        **settings: Any,
    ) -> None:
        if not isinstance(env, VectorEnv):
            raise InputError(
                f"VectorMarkovMonitor wraps a Gymnasium vector environment, not a "
                f"{type(env).__name__}. Use MarkovMonitor or MarkovCallback."
            )
        VectorWrapper.__init__(self, env)
        observations = batch_columns(env, env.single_observation_space, names)
        self._watch = Watch(MonitorSettings.from_options(settings), on_alarm)
        self._watch.follow(
            observations, Columns.of(env.single_action_space, "action"), env.num_envs
        )
        self._resets_at_once = GymnasiumBatch(env).mode is AutoresetMode.SAME_STEP
        self._ended = np.zeros(env.num_envs, dtype=bool)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Reset every copy, or those in `options["reset_mask"]`."""
        chosen = np.flatnonzero((options or {}).get("reset_mask", np.ones(self.num_envs))).tolist()
        observations, info = self.env.reset(seed=seed, options=options)
        self._ended[chosen] = False
        for index in chosen:
            self._watch.streams[index].begin(item_of(observations, index))
        return observations, info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Step, record, and measure if it is time."""
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        ended, taken = np.logical_or(terminated, truncated), [*iterate(self.action_space, actions)]
        for index, stream in enumerate(self._watch.streams):
            observation = item_of(observations, index)
            if self._ended[index] and not self._resets_at_once:
                stream.begin(observation)
            else:
                add = stream.add_last if ended[index] and self._resets_at_once else stream.add
                add(taken[index], rewards[index], observation, terminated[index])
        self._ended = ended
        # `info` is left alone: other wrappers expect one entry a copy under each of its keys.
        self._watch.advance()
        return observations, rewards, terminated, truncated, info
