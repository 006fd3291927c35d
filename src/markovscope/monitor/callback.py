"""The monitor as a Stable-Baselines3 callback."""

import warnings
from collections.abc import Sequence
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm

from markovscope.environments.batches import batch_columns, item_of
from markovscope.environments.columns import Columns
from markovscope.errors import InputError
from markovscope.monitor.settings import MonitorSettings
from markovscope.monitor.watch import OnAlarm, Watch, Watching

_TERMINAL_FORMATS = ("stdout", "log")


class MarkovCallback(Watching, BaseCallback):
    """Track history gain while a model learns, log it under `markov/`, and raise alarms.

    A quiet monitor is no guarantee of safety.

    It logs `history_gain` for the worst variable, `gain/NAME` for each (not to the terminal),
    `alarms` and `last_alarm`. It takes on-policy and off-policy learners, and reads the raw values
    beneath an outermost `VecNormalize`. Given another environment, it keeps its alarms and starts
    a new window.

    Args:
        names: The observation's dimensions, where they cannot be read from the environment.
        on_alarm: Called with each `Alarm`. By default alarms are logged as warnings.
        stop_on_alarm: End training at the first alarm.
        settings: `window`, `every`, `lags`, `floor` and `alpha`, as in `MonitorSettings`.
    """

    def __init__(
        self,
        *,
        names: Sequence[str] | None = None,
        on_alarm: OnAlarm | None = None,
        stop_on_alarm: bool = False,
        **settings: Any,
    ) -> None:
        BaseCallback.__init__(self)
        self._watch = Watch(MonitorSettings.from_options(settings), on_alarm)
        self._names, self._stop_on_alarm = names, stop_on_alarm
        self._followed: Any = None

    def _init_callback(self) -> None:
        if not isinstance(self.model, OnPolicyAlgorithm | OffPolicyAlgorithm):
            raise self._cannot_watch()

    def _on_training_start(self) -> None:
        envs = self.training_env
        # Normalising statistics move, and would make a dead sensor look alive.
        normaliser = self.model.get_vec_normalize_env()
        same = normaliser is not None and normaliser.observation_space == envs.observation_space
        self._normaliser = normaliser if same else None
        if normaliser is not None and normaliser.norm_obs and not same:
            warnings.warn(
                "The monitor cannot read the raw observations, since a wrapper outside "
                "VecNormalize reshapes them, and so it may miss a dead sensor. Make VecNormalize "
                "the outermost wrapper, or put a MarkovMonitor around each environment.",
                stacklevel=1,
            )
        if envs is not self._followed:
            observations = batch_columns(envs, envs.observation_space, self._names)
            self._watch.follow(observations, Columns.of(envs.action_space, "action"), envs.num_envs)
            self._followed = envs
        for stream in self._watch.streams:
            stream.begin(None)

    def _on_step(self) -> bool:
        step = self.locals
        if not step.keys() >= {"new_obs", "actions", "rewards", "dones"}:
            raise self._cannot_watch()
        observations, rewards = step["new_obs"], step["rewards"]
        if self._normaliser is not None:
            observations = self._normaliser.get_original_obs()
            rewards = self._normaliser.get_original_reward()
        actions = step.get("clipped_actions", step["actions"])
        for index, stream in enumerate(self._watch.streams):
            observation = item_of(observations, index)
            truncated = step.get("infos", {index: {}})[index].get("TimeLimit.truncated", False)
            done = step["dones"][index]
            add = stream.add_last if done else stream.add
            add(actions[index], rewards[index], observation, done and not truncated)
        news = self._watch.advance()
        if news:
            self._log()
        return not (self._stop_on_alarm and "markov_alarms" in news)

    def _cannot_watch(self) -> InputError:
        return InputError(
            f"MarkovCallback cannot watch {type(self.model).__name__}, which does not show its "
            "steps to callbacks. Put a MarkovMonitor around the environment instead."
        )

    def _log(self) -> None:
        self.logger.record("markov/alarms", self._watch.alarm_count)
        if self.alarms:
            self.logger.record("markov/last_alarm", "+".join(self.alarms[-1].variables))
        if self.latest is not None and self.latest.gain is not None:
            self.logger.record("markov/history_gain", self.latest.gain)
            # The terminal's table cuts long keys short, and fails if two then agree.
            for target in self.latest.targets:
                key = f"markov/gain/{target.variable}"
                self.logger.record(key, target.gain, exclude=_TERMINAL_FORMATS)
