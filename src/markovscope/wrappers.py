"""Gymnasium wrappers that break the Markov property on purpose, and those that restore it.

They take `Box`, `Discrete`, `MultiDiscrete`, `MultiBinary`, `Dict` and `Tuple` spaces. One that
changes the observation gives a flat float `Box` with categories one-hot, as `MlpPolicy` takes it.
Perturbations refuse images, and noise, drift and quantising apply only to numbers.

Each wrapper has its own random stream, fixed by `env.reset(seed=...)`, so adding one never changes
the simulator's random numbers. Under one seed, two levels of noise get the same draws, scaled.

>>> import gymnasium as gym
>>> env = DropDimensions(gym.make("Pendulum-v1"), "angular_velocity")
>>> env = ActionDelay(GaussianNoise(env, variance=0.01), steps=1)
>>> AddHistory(env, [("sin_theta", 1), ("action", 1)]).observation_space.shape
(4,)
"""

from markovscope.data.summaries import Summary
from markovscope.environments.frame_stack import StackFrames
from markovscope.environments.history import AddHistory
from markovscope.environments.naming import NameDimensions
from markovscope.environments.summaries import AddSummaries
from markovscope.environments.wrappers.actuators import ActionDelay, ActionNoise, StickyActions
from markovscope.environments.wrappers.noisy import (
    AutoregressiveNoise,
    GaussianNoise,
    SensorDrift,
    WhiteNoiseChannels,
)
from markovscope.environments.wrappers.sensors import (
    DropDimensions,
    MuteSensor,
    ObservationDelay,
    PacketLoss,
    QuantiseObservation,
    StuckSensor,
)

__all__ = [
    "ActionDelay",
    "ActionNoise",
    "AddHistory",
    "AddSummaries",
    "AutoregressiveNoise",
    "DropDimensions",
    "GaussianNoise",
    "MuteSensor",
    "NameDimensions",
    "ObservationDelay",
    "PacketLoss",
    "QuantiseObservation",
    "SensorDrift",
    "StackFrames",
    "StickyActions",
    "StuckSensor",
    "Summary",
    "WhiteNoiseChannels",
]
