"""What `payoff`'s recurrent arm recovers with the velocities hidden, beside a frame stack.

python -m benchmarks.payoff_lstm [--repeats N]
"""

import argparse
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.ledger import Ledger
from benchmarks.payoff import published
from markovscope.agents.agent import Agent
from markovscope.agents.normalization import NormalizedPolicy, load_statistics, statistics_path
from markovscope.agents.policies import load_policy
from markovscope.agents.rollouts import evaluate
from markovscope.agents.training import train
from markovscope.environments.creation import make_env
from markovscope.environments.history import History
from markovscope.environments.naming import observation_columns
from markovscope.payoffs.training.arms import DEFAULT_PPO, Design, recurrent_arms
from markovscope.wrappers import DropDimensions

# Steps, and a discount that suits each task.
TASKS = {"CartPole-v1": (100_000, 0.98), "Pendulum-v1": (100_000, 0.9)}


def without_velocities(env_id):
    env = make_env(env_id)
    return DropDimensions(env, [n for n in observation_columns(env).names if "velocity" in n])


def designs(env_id, gamma):
    agent, blind = Agent("ppo", DEFAULT_PPO | {"gamma": gamma}), partial(without_velocities, env_id)
    return {
        "clean": Design("", partial(make_env, env_id), agent),
        "as_is": Design("", blind, agent),
        "frame_stack": Design("", lambda: History.frame_stack(blind(), 4).wrap(blind()), agent),
        "recurrent": recurrent_arms(blind, agent)["recurrent"],
    }


def trained(design, steps, seed):
    """The return in the last quarter of training, that of the final policy, and the CPU time."""
    with TemporaryDirectory() as folder:
        path, began = Path(folder, "model.zip"), time.process_time()
        done = train(
            design.make_env, design.agent, steps=steps, seed=seed, model_path=path, quiet=True
        )
        seconds = time.process_time() - began
        env, policy = design.make_env(), load_policy(path)
        if design.agent.settings.get("normalize"):
            statistics = load_statistics(statistics_path(path))
            policy = NormalizedPolicy(policy, statistics, env.observation_space)
        final = evaluate(env, policy, episodes=20, seed=seed)
    late = done.episode_returns[done.episode_ends > 0.75 * steps]
    return {"last_quarter": late.mean(), "final_policy": final.mean(), "seconds": seconds}


def main():
    parser = argparse.ArgumentParser(description="A frame stack or an LSTM?")
    parser.add_argument("--repeats", type=int, default=1)
    seeds, ledger = range(1, parser.parse_args().repeats + 1), Ledger("payoff-lstm")
    rows = [
        {"env": env_id, "arm": arm, "steps": steps, "seed": seed}
        | ledger.measure(f"{env_id} {arm} {steps} {seed}", trained, design, steps, seed)
        for seed in seeds
        for env_id, (steps, gamma) in TASKS.items()
        for arm, design in designs(env_id, gamma).items()
    ]
    print(published("lstm", rows).groupby(["env", "arm"]).mean())


if __name__ == "__main__":
    main()
