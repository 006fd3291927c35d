"""`check` on pictures and grids: its verdicts, what its fix leaves, and its cost.

python -m benchmarks.pictures [--seed 0] [CASE ...]

It needs pygame, minigrid and minatar. The case `cost` runs only if named, and is best run alone.
"""

import argparse
import resource
import time
from functools import partial

import gymnasium as gym
import numpy as np
from gymnasium.wrappers import AddRenderObservation, TransformObservation

from benchmarks.ledger import Ledger
from markovscope import GainSettings, check
from markovscope.budget import Budget
from markovscope.data.logs.roles import Roles
from markovscope.environments.creation import make_env
from markovscope.sources.opening import open_source

COST_FRAMES = 10_000


def rendered(env_id):
    """Gymnasium's own picture, at its full size. It needs pygame."""
    return AddRenderObservation(gym.make(env_id, render_mode="rgb_array"))


def drawn(env_id, spots, side=84, channels=None):
    """A dark picture with a bright spot at each place that `spots` makes of the observation.

    Places are (x, y), from -1 to 1. With `channels`, the spots take the channels in turn.
    """
    axis = np.linspace(-1.3, 1.3, side)

    def draw(observation):
        picture = np.zeros((side, side, channels or 1))
        for index, (x, y) in enumerate(spots(observation)):
            distance = np.hypot(axis - x, axis[:, None] + y)
            picture[..., index % (channels or 1)] += np.clip((0.25 - distance) * side / 2.6, 0, 1)
        return (255 * picture.clip(0, 1)).astype(np.uint8)

    space = gym.spaces.Box(0, 255, (side, side, channels or 1), np.uint8)
    return TransformObservation(gym.make(env_id), draw, space)


def bob(observation):
    return [(observation[1], observation[0])]


def bob_and_dial(observation):
    """The dial slides with the angular velocity."""
    return [*bob(observation), (observation[2] / 8, 0)]


def car_in_phase_space(observation):
    return [((observation[0] + 0.3) / 0.9, observation[1] / 0.04)]


def cart_and_pole_in_phase_space(observation):
    x, speed, angle, spin = observation
    return [(x / 0.6, speed / 2), (angle / 0.25, spin / 3)]


def breakout_without_trail():
    """The trail is the ball's last place, and so tells its direction."""
    env = make_env("MinAtar/Breakout-v1")
    space = gym.spaces.Box(0, 1, (10, 10, 3), bool)
    return TransformObservation(env, lambda grid: np.delete(grid, 2, axis=-1), space)


# Each case's environment, and whether its observation holds the whole state.
CASES = {
    "cartpole_rendered": (partial(rendered, "CartPole-v1"), False),
    "pendulum_rendered": (partial(rendered, "Pendulum-v1"), False),
    "breakout_without_trail": (breakout_without_trail, False),
    "minigrid_memory": (partial(make_env, "MiniGrid-MemoryS7-v0"), False),
    "pendulum_bob_and_dial": (partial(drawn, "Pendulum-v1", bob_and_dial, channels=2), True),
    "pendulum_in_one_channel": (partial(drawn, "Pendulum-v1", bob_and_dial), True),
    "car_in_phase_space": (partial(drawn, "MountainCar-v0", car_in_phase_space), True),
    "cartpole_in_phase_space": (
        partial(drawn, "CartPole-v1", cart_and_pole_in_phase_space, channels=2),
        True,
    ),
    "minigrid_empty": (partial(make_env, "MiniGrid-Empty-5x5-v0"), True),
}


def check_and_fix(make, seed):
    """The check, and for a stack of frames the gain in new steps of the fixed environment."""
    start = time.process_time()
    result = check(make, seed=seed)
    found = {"seconds": time.process_time() - start, "left": result.gain_after_fix}
    if result.images and result.history:
        options = {"policy": None, "steps": None, "env_steps": result.steps, "seed": seed + 1}
        with open_source(result.fix(make), Roles(), **options) as fixed:
            found["left"] = fixed.view.history_gain(GainSettings(explain=False), Budget()).gain
    return found | result.to_dict()


def verdicts(names, seed):
    ledger = Ledger("pictures")
    print("| Case | Whole state | Verdict | Gain | Frames | Gain with the fix | Steps | CPU-s |")
    print("|---" * 8 + "|")
    for name in names:
        make, whole = CASES[name]
        found = ledger.measure(f"{name} {seed}", check_and_fix, make, seed)
        gain = found["history_gain"]
        frames = max((image["frames"] for image in found["images"].values()), default="")
        left = "" if found["left"] is None else f"{found['left']:.3f}"
        print(
            f"| {name} | {'yes' if whole else 'no'} | {found['verdict']} | {gain:.3f} "
            f"| {frames} | {left} | {found['steps']:,} | {found['seconds']:.0f} |",
            flush=True,
        )


def cost(seed):
    """Drawing the frames, the verdict and the search for a fix."""
    start = time.process_time()
    result = check(drawn("Pendulum-v1", bob), steps=COST_FRAMES, seed=seed)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts in kB
    print(
        f"{COST_FRAMES:,} frames of 84 × 84: {result.verdict}, {seconds:.0f} CPU-s, {peak:.2f} GB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - {*CASES, "cost"}:
        parser.error(f"no case {min(unknown)!r}; there are: {', '.join(CASES)}")
    if "cost" in arguments.cases:
        cost(arguments.seed)
    if names := [name for name in arguments.cases or CASES if name != "cost"]:
        verdicts(names, arguments.seed)


if __name__ == "__main__":
    main()
