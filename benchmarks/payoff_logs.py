"""How far `payoff`'s estimates from a log can be trusted.

    python -m benchmarks.payoff_logs heating [--repeats N]
    python -m benchmarks.payoff_logs effects [--repeats N]
    python -m benchmarks.payoff_logs confounded [--repeats N]

`heating` runs the policies that were found in the true building. `effects` counts the false alarms
of the test of the actions. `confounded` gives the logging policy sight of the hidden state.
"""

import argparse
import copy
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from scipy.signal import lfilter

from benchmarks.ledger import Ledger
from benchmarks.payoff import LOG_STEPS, answer, published, rate
from benchmarks.pomdps.model import PomdpEnv
from benchmarks.pomdps.tasks import TASKS
from markovscope.agents.policies import FunctionPolicy
from markovscope.agents.rollouts import roll_out
from markovscope.data.trajectories import Trajectories
from markovscope.environments.heating.controller import HeatingController
from markovscope.environments.heating.env import SIX_MONTHS, UnderfloorHeating
from markovscope.payoffs.logged.estimation import FRAMES
from markovscope.payoffs.logged.halves import Half, effect_p_values, split
from markovscope.payoffs.logged.returns import HORIZON, Stretches
from markovscope.payoffs.logged.transitions import PastCode, transitions_of
from markovscope.payoffs.settings import ALPHA

NULL_STEPS = 2_000


class Photographer(HeatingController):
    """Keeps a copy of the building at every hundredth step."""

    def __init__(self, env, **options):
        super().__init__(**options)
        self.env, self.copies, self.step = env, {}, 0

    def act(self, observation):
        if self.step % HORIZON == 0 and self.step + HORIZON <= SIX_MONTHS:
            self.copies[self.step] = copy.deepcopy(self.env)
        self.step += 1
        return super().act(observation)


def true_return(policy, code, starts, envs):
    """The mean return of a policy in the true building, from logged steps."""
    envs, random, total = copy.deepcopy(envs), np.random.default_rng(0), 0.0
    past, state = starts.past, starts.state
    for _ in range(HORIZON):
        action = policy(past, random)
        following, reward, *_ = map(
            np.array, zip(*map(UnderfloorHeating.step, envs, action), strict=True)
        )
        steps = replace(
            starts, past=past, state=state, action=action, following=following, reward=reward
        )
        past, state, total = code.advance(steps), following, total + reward.mean()
    return total


def heating(seed, adjustment):
    env = UnderfloorHeating()
    controller = Photographer(env, adjustment=adjustment)
    log = roll_out(env, controller, steps=SIX_MONTHS, seed=seed)
    with patch.object(Half, "score", autospec=True, side_effect=Half.score) as score:
        found = answer(log, seed=seed)
    truth = {"as_is": [], "history": []}
    for (half, policies), _ in score.call_args_list:
        starts = transitions_of(log, half.code, log.terminated)[list(controller.copies)]
        for arm, returns in truth.items():
            returns.append(
                true_return(policies[arm], half.code, starts, [*controller.copies.values()])
            )
    return {f"true_{arm}": np.mean(returns) for arm, returns in truth.items() if returns} | found


def idle_actions(kind, seed):
    """A log whose actions follow its state, and change nothing."""
    random = np.random.default_rng(seed)
    noise = random.normal(size=(3, NULL_STEPS))
    slow = lfilter([1], [1, -0.95], noise) * 0.3
    trend = np.linspace(0, 3, NULL_STEPS)
    state, action, reward = {
        "white noise": noise,
        "slow series": slow,
        "a policy that reacts": (
            slow[0],
            np.tanh(2 * slow[0]) + noise[1] / 2,
            noise[2] - slow[0] ** 2,
        ),
        "a shared trend": noise + trend,
        "a shared season": noise + 1.5 * np.sin(trend * 2 * np.pi / 3),
        "a shared random walk": noise + np.cumsum(random.normal(size=NULL_STEPS)) / 15,
    }[kind]
    return Trajectories(state, action, reward)


def p_values_of(log, seed):
    code = PastCode.of(log, FRAMES - 1, shorten=True)
    return effect_p_values(*split(log, code, Stretches.of(log, None), seed))


def confounded(seed):
    """Tiger, logged by someone who mostly peeks before opening a door."""
    env, random = PomdpEnv(TASKS["Tiger"]), np.random.default_rng(seed)
    peeking = FunctionPolicy(
        lambda _: 1 - env.state if random.random() < 0.7 else random.integers(3)
    )
    return answer(roll_out(env, peeking, steps=LOG_STEPS, seed=seed), seed=seed)


def main():
    parser = argparse.ArgumentParser(description="payoff's estimates from logs.")
    parser.add_argument("part", choices=["heating", "effects", "confounded"])
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    ledger, seeds = Ledger(f"payoff-{arguments.part}"), range(1, arguments.repeats + 1)
    if arguments.part == "effects":
        shared = [f"a shared {drift}" for drift in ("trend", "season", "random walk")]
        for kind in ("white noise", "slow series", "a policy that reacts", *shared):
            p_values = [
                ledger.measure(f"{kind} {seed}", p_values_of, idle_actions(kind, seed), seed)
                for seed in seeds
            ]
            state, reward = (np.array(p_values) <= ALPHA).T
            print(f"{kind}: state {rate(state)}, reward {rate(reward)}")
        return
    if arguments.part == "confounded":
        rows = [{"seed": seed} | ledger.measure(str(seed), confounded, seed) for seed in seeds]
    else:
        rows = [
            {"adjustment": adjustment, "seed": seed}
            | ledger.measure(f"{adjustment} {seed}", heating, seed, adjustment)
            for seed in seeds
            for adjustment in (2, 0)
        ]
    print(published(arguments.part, rows).round(2).T.to_string(max_colwidth=12))


if __name__ == "__main__":
    main()
