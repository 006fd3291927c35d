"""`payoff` against the exact solutions of small POMDPs.

    python -m benchmarks.payoff environments [--tasks development] [--repeats N] [--budget SECONDS]
    python -m benchmarks.payoff logs [--tasks development] [--repeats N]
    python -m benchmarks.payoff lstm

The first two resume where they were interrupted, and write their rows to docs/results/payoff.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import pandas as pd
from scipy.stats import binomtest

from benchmarks.ledger import FOLDER, Ledger
from benchmarks.pomdps import tasks
from benchmarks.pomdps.model import PomdpEnv
from benchmarks.unseen import pomdps as unseen
from markovscope import payoff
from markovscope.agents.policies import RandomPolicy
from markovscope.agents.rollouts import roll_out

RESULTS = Path("docs/results/payoff")
RUNS = FOLDER / "payoff-runs"  # kept, so that a larger budget pays only for what it adds
TASK_SETS = {"first_try": unseen.NEEDS_MEMORY | unseen.CONTROLS, "development": tasks.TASKS}
LOG_STEPS = 10_000
AT_STAKE = 0.2


def answer(source, **options):
    """A row of figures from one call."""
    began = time.process_time()
    result = payoff(source, **options)
    row = {"verdict": result.verdict, "share": result.share, "remedy": result.remedy}
    for name, arm in result.arms.items():
        low, high = arm.interval or (None, None)
        row |= {name: arm.mean, f"{name}_low": low, f"{name}_high": high}
    if effort := result.training:
        row |= {"steps": effort.steps, "seeds": effort.seeds, "seconds": effort.seconds}
    else:
        row |= {"worth_trying": result.log.worth_trying, "seconds": time.process_time() - began}
    return row | {"reason": result.reason}


def from_environment(task, seed, budget):
    return answer(partial(PomdpEnv, task), seed=seed, budget=budget, workers=1, folder=RUNS)


def from_log(task, seed):
    env = PomdpEnv(task)
    log = roll_out(env, RandomPolicy(env.action_space), steps=LOG_STEPS, seed=seed)
    return answer(log, seed=seed)


def truth(task):
    return {
        "true_share": round(task.share_lost, 3) + 0.0,
        "true_memoryless": task.memoryless_return,
        "true_best": task.best_return,
    }


def published(name, rows):
    """The rows as a table, which is also written beside the manual."""
    table = pd.DataFrame(rows)
    RESULTS.mkdir(exist_ok=True)
    table.to_csv(RESULTS / f"{name}.csv", index=False, float_format="%.4g")
    return table


def rate(hits):
    low, high = binomtest(int(hits.sum()), len(hits)).proportion_ci()
    return f"{hits.sum()} of {len(hits)} ({hits.mean():.0%}; 95% interval {low:.0%} to {high:.0%})"


def summarise(table):
    print(table[["task", "seed", "true_share", "share", "verdict", "seconds"]].round(2).to_string())
    for title, rows in {
        "controls": table[table.true_share == 0],
        "a fifth or more at stake": table[table.true_share >= AT_STAKE],
    }.items():
        for verdict in ("pays", "no_gain", "unclear"):
            print(f"{verdict}, on {title}: {rate(rows.verdict == verdict)}")
    for title, rows in {"all": table, "memory": table[table.true_share > 0]}.items():
        correlation = rows.true_share.corr(rows.share.fillna(0), method="spearman")
        print(f"Rank correlation over {title} tasks: {correlation:.2f}")


def main():
    parser = argparse.ArgumentParser(description="payoff against exact solutions.")
    parser.add_argument("route", choices=["environments", "logs", "lstm"])
    parser.add_argument("--tasks", choices=TASK_SETS, default="first_try")
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--budget", type=float, default=60)
    arguments = parser.parse_args()
    if arguments.route == "lstm":
        maze = tasks.TASKS["T-maze, 5 steps, uneven cue"]
        print(truth(maze))
        print(payoff(partial(PomdpEnv, maze), recurrent=True, steps=20_000, budget=200))
        return
    name = f"{arguments.route}-{arguments.tasks}"
    work, ledger = from_log, Ledger(f"payoff-{name}")
    if arguments.route == "environments":
        work = partial(from_environment, budget=arguments.budget)
        ledger = Ledger(f"payoff-{name}-{arguments.budget:g}")
    rows = [
        {"task": title, "seed": seed}
        | truth(task)
        | ledger.measure(f"{title} {seed}", work, task, seed)
        for seed in range(1, arguments.repeats + 1)
        for title, task in TASK_SETS[arguments.tasks].items()
    ]
    summarise(published(name, rows))


if __name__ == "__main__":
    main()
