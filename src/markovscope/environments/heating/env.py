"""The underfloor heating problem as a Gymnasium environment."""

import math
from typing import Annotated, Any

import gymnasium as gym
import numpy as np
from pydantic import Field

from markovscope.environments.heating.building import Building
from markovscope.environments.heating.weather import draw_weather
from markovscope.errors import InputError
from markovscope.settings import validated

COMFORT = 21.0
SETPOINT_RANGE = (18.0, 36.0)
SIX_MONTHS = 4380

_SENSOR_NOISE = 0.02  # °C
_LONGEST = 100 * 365 * 24
_Hours = Annotated[int, Field(ge=1, le=_LONGEST)]


class UnderfloorHeating(gym.Env[np.ndarray, np.ndarray]):
    """Keep a room at 21 °C by choosing, each hour, how warm the water leaves its floor.

    The slab's temperature and the sunshine are hidden, so the observation is not Markov. The
    reward is −0.5 for each degree that the room is off at the end of the hour. The weather
    depends on the seed alone, so policies can be compared under the same sky.

    The observation is `room_temperature` (with a sensor noise of 0.02 °C), `outside_temperature`,
    `supply_temperature`, `hour_sin` and `hour_cos`. The action is `return_setpoint`, from 18 to
    36 °C. `info` holds the slab's temperature and the heat delivered. For `gymnasium.make`, the id
    is `markovscope.environments.heating:markovscope/UnderfloorHeating-v0`.

    Args:
        hours: The length of an episode.
        start_day: When it begins, in days after 1 October.
        reward_every: Pay the reward only at every so many hours, and 0 in between.
    """

    observation_names = (
        "room_temperature",
        "outside_temperature",
        "supply_temperature",
        "hour_sin",
        "hour_cos",
    )
    action_names = ("return_setpoint",)

    def __init__(self, hours: int = SIX_MONTHS, start_day: int = 0, reward_every: int = 1) -> None:
        self.hours = validated("hours", hours, _Hours)
        self.start_day = validated("start_day", start_day, Annotated[int, Field(ge=0, le=_LONGEST)])
        self.reward_every = validated("reward_every", reward_every, _Hours)
        self.building = Building()
        self.observation_space = gym.spaces.Box(
            np.array([-50, -50, 0, -1, -1], dtype=np.float32),
            np.array([70, 60, 80, 1, 1], dtype=np.float32),
        )
        self.action_space = gym.spaces.Box(*SETPOINT_RANGE, shape=(1,))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Begin near comfort, with the slab just warm enough to hold the room there."""
        super().reset(seed=seed)
        self._weather = draw_weather(self.hours + 1, self.start_day, self.np_random)
        self._hour = 0
        self._room = COMFORT + self.np_random.normal(0, 0.5)
        loss = self.building.room_to_outside * (self._room - self._weather.outside[0])
        need = max(float(loss - self._weather.free_heat[0]), 0.0)
        self._slab = self._room + need / self.building.slab_to_room
        return self._observe(), {"slab_temperature": self._slab}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        """Hold the return water at the setpoint for an hour."""
        setpoint = float(np.asarray(action).item())
        if math.isnan(setpoint):
            raise InputError("The setpoint is NaN. Give a temperature in °C.")
        if self._hour >= self.hours:
            raise gym.error.ResetNeeded("The episode is over. Call reset().")
        hour = self.building.advance(
            self._room,
            self._slab,
            outside=float(self._weather.outside[self._hour]),
            supply=float(self._weather.supply[self._hour]),
            setpoint=min(max(setpoint, SETPOINT_RANGE[0]), SETPOINT_RANGE[1]),
            free_heat=float(self._weather.free_heat[self._hour]),
        )
        self._room, self._slab = hour.room, hour.slab
        self._hour += 1
        reward = -0.5 * abs(hour.room - COMFORT) if self._hour % self.reward_every == 0 else 0.0
        info = {"slab_temperature": hour.slab, "heat_delivered": hour.heat_delivered}
        return self._observe(), reward, False, self._hour == self.hours, info

    def _observe(self) -> np.ndarray:
        angle = 2 * math.pi * (self._hour % 24) / 24
        observation = [
            self._room + self.np_random.normal(0, _SENSOR_NOISE),
            self._weather.outside[self._hour],
            self._weather.supply[self._hour],
            # Rounded, so that equal sines are equal numbers.
            round(math.sin(angle), 6),
            round(math.cos(angle), 6),
        ]
        return np.array(observation, dtype=np.float32)
