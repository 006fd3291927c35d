"""The live monitor's detection rate, false alarms and cost: python -m benchmarks.monitor"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.ledger import Ledger
from markovscope import MarkovMonitor
from markovscope.agents.agent import Agent
from markovscope.agents.training import train
from markovscope.environments.creation import make_env
from markovscope.environments.naming import observation_columns
from markovscope.wrappers import MuteSensor

# With its default settings, PPO would hardly begin to learn Pendulum in these runs.
ENVS = {"CartPole-v1": {}, "Pendulum-v1": {"gamma": 0.9, "learning_rate": 1e-3}, "Acrobot-v1": {}}
CLEAN_STEPS = 100_000
MUTED_FROM = 20_000
DEADLINE = 2000
TIMED_STEPS = 10_240


def alarms_in_training(env, env_id, steps, seed):
    """Every alarm raised while PPO learns in `env`."""
    alarms = []
    with tempfile.TemporaryDirectory() as folder:
        train(
            lambda: MarkovMonitor(env, on_alarm=alarms.append),
            Agent(settings=ENVS[env_id]),
            steps=steps,
            seed=seed,
            model_path=Path(folder, "model.zip"),
            quiet=True,
        )
    return alarms


def clean_run(env_id, seed):
    return list(map(str, alarms_in_training(make_env(env_id), env_id, CLEAN_STEPS, seed)))


def muted_run(env_id, sensor, seed):
    """For each kind of alarm, the first that came in time: its delay and its variables."""
    # The fault falls anywhere within the monitor's cycle.
    after = MUTED_FROM + int(np.random.default_rng([seed, *sensor.encode()]).integers(1000))
    env = MuteSensor(make_env(env_id), sensor, after=after)
    found = {}
    for alarm in alarms_in_training(env, env_id, after + DEADLINE, seed):
        if after < alarm.step <= after + DEADLINE:
            found.setdefault(alarm.kind, {"delay": alarm.step - after, "names": alarm.variables})
    return found


def timed_run(env_id):
    """CPU-seconds in the callback and in the rest of one stock SB3 training."""
    from stable_baselines3 import PPO

    from markovscope import MarkovCallback, check

    class TimedCallback(MarkovCallback):
        seconds = 0.0

        def on_step(self):
            start = time.process_time()
            going = super().on_step()
            self.seconds += time.process_time() - start
            return going

    check(env_id, steps=1000)  # pays for the imports, which a long training would not notice
    model, callback = PPO("MlpPolicy", make_env(env_id), seed=0, device="cpu"), TimedCallback()
    start = time.process_time()
    model.learn(TIMED_STEPS, callback=callback)
    return {"monitor": callback.seconds, "sb3": time.process_time() - start - callback.seconds}


def report_detection(ledger, seeds):
    print(f"Muted sensors flagged within {DEADLINE:,} steps (target: 90%)")
    for env_id in ENVS:
        runs = [
            (name, ledger.measure(f"muted {env_id} {name} {seed}", muted_run, env_id, name, seed))
            for name in observation_columns(make_env(env_id)).names
            for seed in seeds
        ]
        print(f"  {env_id}: {sum(bool(found) for _, found in runs)} of {len(runs)}")
        for kind in ("history_gain", "flatline"):
            hits = [(sensor, found[kind]) for sensor, found in runs if kind in found]
            delay = f"{np.median([hit['delay'] for _, hit in hits]):.0f}" if hits else "none"
            named = sum(sensor in hit["names"] for sensor, hit in hits)
            print(f"    {kind}: {len(hits)}, median delay {delay}, naming the sensor: {named}")


def report_false_alarms(ledger, seeds):
    print("False alarms while the policy learns (target: at most 1 in 100,000 steps)")
    for env_id in ENVS:
        runs = [ledger.measure(f"clean {env_id} {seed}", clean_run, env_id, seed) for seed in seeds]
        print(f"  {env_id}: {sum(map(len, runs))} in {CLEAN_STEPS * len(runs):,} steps")
        for alarm in (alarm for run in runs for alarm in run):
            print(f"    {alarm}")


def report_cost(ledger):
    print("CPU time added to stock SB3's PPO (target: at most 10%)")
    for env_id in ENVS:
        seconds = ledger.measure(f"cost {env_id}", timed_run, env_id)
        ours, theirs = (1e6 * seconds[part] / TIMED_STEPS for part in ("monitor", "sb3"))
        print(f"  {env_id}: {ours / theirs:.1%} ({ours:.0f} on {theirs:.0f} µs a step)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    seeds, ledger = range(parser.parse_args().seeds), Ledger("monitor")
    report_cost(ledger)
    report_detection(ledger, seeds)
    report_false_alarms(ledger, seeds)


if __name__ == "__main__":
    main()
