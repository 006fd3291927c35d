"""Measure the latest steps at intervals, and raise an alarm when something new goes wrong."""

import logging
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from markovscope.data.trajectories import Trajectories
from markovscope.environments.columns import Columns
from markovscope.errors import InputError
from markovscope.measures.history_gain.measure import history_gain
from markovscope.measures.history_gain.result import HistoryGain
from markovscope.measures.history_gain.settings import MOST_VARIABLES
from markovscope.monitor.gain_record import GainRecord
from markovscope.monitor.settings import MonitorSettings
from markovscope.monitor.stream import FLAT_STEPS, Stream
from markovscope.results import Result

_ALARMS_KEPT = 100
_FLATLINE_INTERVAL = 50
_SHORTEST_STREAM = 16

_logger = logging.getLogger("markovscope.monitor")


@dataclass(frozen=True)
class Alarm(Result):
    """Something that began to go wrong.

    Attributes:
        kind: `history_gain` if history now helps to predict the variables. `flatline` if they
            used to vary and no longer do, which says nothing about the Markov property.
        variables: Worst first.
        step: Steps taken so far, summed over the environments.
        gain: The history gain of the first variable. None for a flatline.
    """

    kind: Literal["history_gain", "flatline"]
    variables: tuple[str, ...]
    step: int
    gain: float | None = None

    def __str__(self) -> str:
        names = ", ".join(self.variables)
        if self.gain is None:
            finding = f"{names} used to vary, and has not for {FLAT_STEPS} steps. Check the sensor."
        else:
            finding = (
                f"history helps to predict {names} (gain {self.gain:.2f}). "
                "markovscope.check can say what is missing."
            )
        return f"Alarm at step {self.step:,}: {finding}"


OnAlarm = Callable[[Alarm], object]


class Watch:
    """Follows one or more copies of an environment. Feed `streams`, then call `advance`."""

    def __init__(self, settings: MonitorSettings, on_alarm: OnAlarm | None = None) -> None:
        if on_alarm is not None and not callable(on_alarm):
            raise InputError(f"on_alarm is {on_alarm!r}. Give a function of one alarm, like print.")
        self.settings = settings
        self.streams: list[Stream] = []
        self.latest: HistoryGain | None = None
        self.alarms: deque[Alarm] = deque(maxlen=_ALARMS_KEPT)
        self.alarm_count = 0
        self._on_alarm = on_alarm

    def follow(self, observations: Columns, actions: Columns, copies: int) -> None:
        """Start afresh, sharing the window among this many copies of an environment."""
        if len(observations) + len(actions) >= MOST_VARIABLES:
            raise InputError(
                f"The monitor takes fewer than {MOST_VARIABLES} variables, and there are "
                f"{len(observations) + len(actions):,}. Monitor an encoding of them."
            )
        window, every = self.settings.window, self.settings.every or self.settings.window
        self._length = max(-(-window // copies), _SHORTEST_STREAM + self.settings.lags)
        self._interval = max(round(self._length * every / window), 1)
        self.streams = [Stream(observations, actions, self._length) for _ in range(copies)]
        self.latest = None
        self._rounds = self._last_remembered = 0
        self._record = GainRecord(self.settings.floor)
        self._flat: set[str] = set()

    def advance(self) -> dict[str, Any]:
        """Note that every copy has stepped. Returns what is new, as entries for a step's `info`."""
        self._rounds += 1
        news: dict[str, Any] = {}
        alarms = self._flatline_alarms() if self._rounds % _FLATLINE_INTERVAL == 0 else []
        if self._rounds >= self._length and (self._rounds - self._length) % self._interval == 0:
            alarms += self._gain_alarms()
            if self.latest is not None and self.latest.gain is not None:
                news["history_gain"] = self.latest.gain
        if alarms:
            news["markov_alarms"] = tuple(alarms)
            self._announce(alarms)
        return news

    def window(self) -> Trajectories:
        """The steps that are kept."""
        parts = [stream.trajectories() for stream in self.streams if stream]
        if not parts:
            raise InputError("The monitor has seen no steps yet.")
        return Trajectories.concatenate(parts)

    @property
    def _step(self) -> int:
        return self._rounds * len(self.streams)

    def _flatline_alarms(self) -> list[Alarm]:
        flat = dict.fromkeys(name for stream in self.streams for name in stream.flatlined())
        new = tuple(name for name in flat if name not in self._flat)
        self._flat = set(flat)
        return [Alarm("flatline", new, self._step)] if new else []

    def _gain_alarms(self) -> list[Alarm]:
        self.latest = result = history_gain(self.window(), self.settings.for_gain())
        new = self._record.newly_flagged(result)
        if self._rounds >= self._last_remembered + self._length:
            self._record.remember(result)
            self._last_remembered = self._rounds
        names = tuple(target.variable for target in new)
        return [Alarm("history_gain", names, self._step, new[0].gain)] if new else []

    def _announce(self, alarms: Sequence[Alarm]) -> None:
        self.alarms.extend(alarms)
        self.alarm_count += len(alarms)
        for alarm in alarms:
            if self._on_alarm is None:
                _logger.warning("%s", alarm)
            else:
                self._on_alarm(alarm)


class Watching:
    """What every kind of monitor shows."""

    _watch: Watch

    @property
    def latest(self) -> HistoryGain | None:
        """The last measurement, or None before the window has filled."""
        return self._watch.latest

    @property
    def alarms(self) -> tuple[Alarm, ...]:
        """The last 100 alarms, oldest first."""
        return tuple(self._watch.alarms)

    def window(self) -> Trajectories:
        """The steps in the window, which `markovscope.check` can explain."""
        return self._watch.window()
