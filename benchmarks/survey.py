"""Verdicts of `check` and `probe` on public environments, and of `check` with faulty sensors.

python -m benchmarks.survey [--steps 5000] [--seed 0] [--budget 20] [PART ...]

Each part writes docs/results/environments/PART.csv. It needs the mujoco and popgym extras, and
`hidden_state` needs Box2D and minigrid.
"""

import argparse
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import gymnasium as gym
import pandas as pd

import markovscope
from benchmarks.ledger import Ledger, timed
from markovscope.environments.creation import make_env
from markovscope.environments.naming import observation_columns
from markovscope.environments.perturbations import from_dict

FOLDER = Path("docs/results/environments")
PARTS = ("gymnasium", "hidden_state", "popgym", "velocities", "noise")
CLASSIC = ["CartPole-v1", "Pendulum-v1", "Acrobot-v1", "MountainCar-v0", "MountainCarContinuous-v0"]
TOY_TEXT = ["Blackjack-v1", "CliffWalking-v1", "FrozenLake-v1", "FrozenLake8x8-v1", "Taxi-v4"]
WALKERS = ["HalfCheetah-v5", "Hopper-v5", "Walker2d-v5"]
MUJOCO = [
    *WALKERS,
    "InvertedPendulum-v5",
    "InvertedDoublePendulum-v5",
    "Swimmer-v5",
    "Reacher-v5",
    "Pusher-v5",
    "Ant-v5",
]
HUMANOIDS = ["Humanoid-v5", "HumanoidStandup-v5"]
POPGYM = [
    f"popgym-{name}-v0"
    for name in (
        "RepeatPreviousEasy",
        "RepeatPreviousMedium",
        "RepeatFirstEasy",
        "AutoencodeEasy",
        "CountRecallEasy",
        "HigherLowerEasy",
        "MineSweeperEasy",
        "BattleshipEasy",
        "MultiarmedBanditEasy",
        "PositionOnlyCartPoleEasy",
        "VelocityOnlyCartpoleEasy",
        "NoisyPositionOnlyCartPoleEasy",
        "PositionOnlyPendulumEasy",
        "NoisyPositionOnlyPendulumEasy",
    )
]
# Where the velocities are in the observation, for tasks whose variables have no names.
VELOCITIES = {
    "InvertedDoublePendulum-v5": slice(5, 8),
    "Reacher-v5": slice(6, 8),
    "Pusher-v5": slice(7, 14),
}
# (coefficient, sigma) of AR(1) noise
NOISES = ((0.5, 0.03), (0.5, 0.1), (0.5, 0.3), (0.1, 0.1), (0.9, 0.1))
SPEED = {"dimensions": ["angular_velocity"]}
PERTURBATIONS = {
    "gaussian": SPEED | {"variance": 0.25},
    "ar": SPEED | {"coefficients": [0.9]},
    "ar_order": SPEED | {"order": 2},
    "drop": SPEED,
    "observation_delay": SPEED | {"steps": 2},
    "packet_loss": SPEED | {"probability": 0.3},
    "stuck": SPEED | {"probability": 0.05, "duration": 5},
    "drift": SPEED | {"sigma": 0.1},
    "quantise": SPEED | {"step": 1},
    "mute": SPEED | {"after": 1000},
    "white_noise_channels": {"count": 2},
    "action_delay": {"steps": 2},
    "action_noise": {"variance": 0.25, "coefficients": [0.9]},
    "sticky_actions": {"probability": 0.25},
}


@dataclass(frozen=True)
class Survey:
    steps: int
    seed: int
    budget: float
    ledger: Ledger

    def check(self, key, make):
        work = timed(markovscope.check, make, steps=self.steps, seed=self.seed, budget=self.budget)
        return self.ledger.measure(f"check {key} {self.steps} {self.seed} {self.budget:g}", work)

    def probe(self, key, make):
        work = timed(markovscope.probe, make, seed=self.seed, verify=False)
        return self.ledger.measure(f"probe {key} {self.seed}", work)

    def gymnasium(self):
        return self._verdicts((*CLASSIC, *TOY_TEXT, *MUJOCO, *HUMANOIDS))

    def popgym(self):
        return self._verdicts(POPGYM)

    def _verdicts(self, env_ids):
        for env_id in env_ids:
            make = partial(make_env, env_id)
            checked, probed = self.check(env_id, make), self.probe(env_id, make)
            yield {
                "environment": env_id,
                "check": checked["verdict"],
                "probe": probed["verdict"],
                "gain": checked["history_gain"],
                "culprits": " ".join(checked["culprits"]),
                "hidden": " ".join(probed["hidden"]),
                "check_cut_short": checked["cut_short"],
                "check_seconds": round(checked["seconds"]),
                "probe_seconds": round(probed["seconds"]),
            }

    def hidden_state(self):
        simulators = {
            f"Pendulum-v1 {kind}": partial(perturbed, "Pendulum-v1", kind=kind, **fields)
            for kind, fields in PERTURBATIONS.items()
        }
        simulators["LunarLander-v3 wind"] = partial(gym.make, "LunarLander-v3", enable_wind=True)
        simulators["MiniGrid-MemoryS7-v0"] = partial(gym.make, "minigrid:MiniGrid-MemoryS7-v0")
        for name, make in simulators.items():
            probed = self.probe(name, make)
            yield {
                "simulator": name,
                "verdict": probed["verdict"],
                "hidden": " ".join(probed["hidden"]),
                "seconds": round(probed["seconds"]),
            }

    def velocities(self):
        for env_id in (*CLASSIC[:4], *MUJOCO):
            make = partial(without_velocities, env_id)
            before = self.check(f"{env_id} hidden", make)
            after = self.check(
                f"{env_id} fixed", markovscope.CheckResult.from_dict(before).fix(make)
            )
            yield {
                "environment": env_id,
                "verdict": before["verdict"],
                "gain": before["history_gain"],
                "order": before["order"],
                "fixed_verdict": after["verdict"],
                "fixed_gain": after["history_gain"],
            }

    def noise(self):
        for env_id, (coefficient, sigma) in product(CLASSIC[:3], NOISES):
            make = partial(perturbed, env_id, kind="ar", coefficients=[coefficient], sigma=sigma)
            checked = self.check(f"{env_id} {coefficient} {sigma}", make)
            yield {
                "environment": env_id,
                "coefficient": coefficient,
                "sigma": sigma,
                "verdict": checked["verdict"],
                "gain": checked["history_gain"],
            }


def without_velocities(env_id):
    env = make_env(env_id)
    names = observation_columns(env).names
    named = [name for name in names if "velocity" in name]
    hidden = named or list(names[VELOCITIES[env_id]])
    return from_dict({"kind": "drop", "dimensions": hidden}).wrap(env)


def perturbed(env_id, **fields):
    return from_dict(fields).wrap(make_env(env_id))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--steps", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--budget", type=float, default=20, help="CPU-seconds for each check")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part {min(unknown)!r}; there are: {', '.join(PARTS)}")
    survey = Survey(arguments.steps, arguments.seed, arguments.budget, Ledger("survey"))
    FOLDER.mkdir(parents=True, exist_ok=True)
    for part in arguments.parts or PARTS:
        table = pd.DataFrame(getattr(survey, part)()).round(3).convert_dtypes()
        table.to_csv(FOLDER / f"{part}.csv", index=False)
        print(table.to_string(index=False))


if __name__ == "__main__":
    main()
