"""What a step gives, in a form that can be kept."""

from copy import deepcopy
from typing import Any

import numpy as np

from markovscope.errors import InputError


def reward_as_float(reward: Any) -> float:
    """A reward as a number. Like Stable-Baselines3, this accepts an array that holds just one."""
    try:
        return float(reward.item() if isinstance(reward, np.ndarray) else reward)
    except (TypeError, ValueError):
        remedy = "Make it return one number."
        if isinstance(reward, np.ndarray) and reward.size > 1:
            remedy += (
                " To weigh several objectives, give "
                f"mo_gymnasium.wrappers.LinearReward(env, weight=np.ones({reward.size}))."
            )
        raise InputError(f"The environment returned {reward!r} as a reward. {remedy}") from None


def snapshot(value: Any) -> Any:
    """A copy of an action or observation to keep, since its owner may reuse the buffer."""
    if isinstance(value, np.ndarray):
        return value.copy()
    return value if isinstance(value, int | np.generic) else deepcopy(value)
