"""Answer `payoff` for an environment."""

import hashlib
import shutil
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gymnasium as gym
import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from markovscope.agents.agent import Agent
from markovscope.agents.training import train
from markovscope.budget import Progress
from markovscope.data.additions import Additions
from markovscope.diagnosis.api import check
from markovscope.diagnosis.result import CheckResult
from markovscope.errors import InputError
from markovscope.intervals import student_interval
from markovscope.payoffs.remedies import recurrent_code, wrapper_code
from markovscope.payoffs.result import Arm, Effort, PayoffResult, arm_from
from markovscope.payoffs.settings import BUDGET, RECURRENT_BUDGET, PayoffSettings
from markovscope.payoffs.training import arms, conclusions
from markovscope.payoffs.training.runs import Runs
from markovscope.payoffs.training.sequential import Look, run_looks
from markovscope.payoffs.training.survey import SURVEY_STEPS, EnvFactory, survey
from markovscope.probing.api import probe
from markovscope.results import plain
from markovscope.storage import PathLike, require_writable

FRAMES = 4
_CURVE_POINTS = 20
_FIRST_STEPS = 10_000
# An LSTM's learning rate falls to 0, so a run that is too short for it would end on a level curve.
_FIRST_RECURRENT_STEPS = 100_000
_ENDLESS_HORIZON = 1_000
_RANDOM_EPISODES = 10


def payoff_in_env(
    make_env: EnvFactory,
    settings: PayoffSettings,
    progress: Progress,
    *,
    agent: Agent,
    checked: CheckResult | None,
    policy: Any,
    recurrent: bool,
    ceiling: bool,
    folder: PathLike | None,
) -> PayoffResult:
    """Train the arms until the answer is clear. The arguments are those of `payoff`."""
    if folder is not None:
        require_writable(Path(folder) / "run")
    _train_one_step(make_env, agent)
    with closing(make_env()) as env:
        name = env.unwrapped.spec.id if env.unwrapped.spec else type(env.unwrapped).__name__
        if checked is None:
            progress(f"Checking {name}")
            checked = check(env, policy=policy, seed=settings.seed)
    make_env, warnings = _with_horizon(make_env, settings)
    frames, seed = settings.frames or FRAMES, settings.seed
    designs = arms.feedforward_arms(make_env, agent, checked, frames, seed)
    if recurrent:
        designs |= arms.recurrent_arms(make_env, agent, seed)
    if ceiling:
        designs |= _ceiling(make_env, agent, seed, warnings)

    at_random = survey(make_env, seed, episodes=_RANDOM_EPISODES)
    digests = {arm: survey(design.make_env, seed).digest for arm, design in designs.items()}
    if digests["as_is"] != survey(make_env, seed).digest:
        warnings.append(
            "The environment does not repeat itself under a seed, so the seeds are not paired "
            "and an interrupted call cannot resume. Draw its randomness from self.np_random."
        )
    budget = settings.budget or (RECURRENT_BUDGET if recurrent else BUDGET)
    workers = settings.workers or -1
    episode = len(at_random.rewards) // len(at_random.returns)
    # Each quarter of a run must see an episode end in each copy of the environment.
    copies = max(design.agent.n_envs for design in designs.values())
    shortest = _FIRST_RECURRENT_STEPS if recurrent else _FIRST_STEPS
    with _folder_of_runs(folder, repr([digests, agent, seed]), progress) as kept:
        runs = Runs(
            designs, digests, kept, seed=seed, budget=budget, workers=workers, progress=progress
        )
        look = run_looks(
            runs,
            {arm: design.placebo for arm, design in designs.items() if design.placebo},
            at_random.returns,
            floor=settings.floor,
            steps=settings.steps or max(shortest, episode * max(_CURVE_POINTS, 4 * copies)),
            lengthen=settings.steps is None,
        )

    found = dict(_arms(look, designs, runs))
    remedy = _remedy(look.remedy, designs[look.remedy]) if look.verdict == "pays" else {}
    return PayoffResult(
        verdict=look.verdict,
        reason=conclusions.reason(look, found),
        advice=conclusions.advice(look, found, checked, fixed_steps=settings.steps is not None),
        arms=found,
        source=name,
        floor=settings.floor,
        frames=frames,
        share=conclusions.share_gained(look),
        **remedy,
        warnings=(*warnings, *conclusions.warnings(look, found)),
        check=checked,
        training=Effort(
            agent=plain(agent),
            steps=look.scores.steps,
            seeds=look.scores.seeds,
            looks=look.number,
            seconds=round(runs.seconds, 1),
            budget=budget,
            reused=runs.reused,
        ),
    )


@contextmanager
def _folder_of_runs(given: PathLike | None, identity: str, progress: Progress) -> Iterator[Path]:
    """The user's folder, or one in the cache that lasts until a call ends uninterrupted."""
    if given is not None:
        yield Path(given)
        return
    name = hashlib.sha256(identity.encode()).hexdigest()[:16]
    folder = user_cache_path("markovscope") / "payoff" / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except TimeoutError:
        progress("Waiting for another call that trains the same runs")
        lock.acquire()
    try:
        yield folder
        # A later call may meet changed code that random actions never reach.
        shutil.rmtree(folder, ignore_errors=True)
    finally:
        lock.release()


def _remedy(name: str, design: arms.Design) -> dict[str, Any]:
    """The result's fields that say how to apply an arm."""
    history = design.history
    is_learner = name == "recurrent"
    return {
        "remedy": name,
        "additions": Additions().plus([*history.terms, *history.summaries]),
        "code": recurrent_code(history, design.agent) if is_learner else wrapper_code(history),
    }


def _train_one_step(make_env: EnvFactory, agent: Agent) -> None:
    """Meet any refusal, and compile the trainer, before the long work and outside its budget."""
    with closing(make_env()) as first, closing(make_env()) as second:
        if not isinstance(first, gym.Env) or first.unwrapped is second.unwrapped:
            raise InputError("The function must return a new Gymnasium environment at each call.")
    with TemporaryDirectory() as folder:
        train(make_env, agent, steps=1, seed=0, model_path=Path(folder, "model.zip"), quiet=True)


def _with_horizon(make_env: EnvFactory, settings: PayoffSettings) -> tuple[EnvFactory, list[str]]:
    """A return needs an episode that ends."""
    horizon, warnings = settings.horizon, []
    if horizon is None:
        if len(survey(make_env, settings.seed).returns):
            return make_env, []
        horizon = _ENDLESS_HORIZON
        warnings.append(
            f"No episode ended in {SURVEY_STEPS:,} random steps, so episodes are cut at "
            f"{horizon:,}. Set another length with horizon."
        )
    return lambda: gym.wrappers.TimeLimit(make_env(), horizon), warnings


def _ceiling(
    make_env: EnvFactory, agent: Agent, seed: int, warnings: list[str]
) -> dict[str, arms.Design]:
    probed = probe(make_env, seed=seed)
    if not probed.hidden:
        warnings.append("There is no ceiling, as the probe found no hidden state.")
        return {}
    return {"hidden_state": arms.ceiling_arm(make_env, agent, probed.hidden, probed.fix)}


def _arms(look: Look, designs: Mapping[str, arms.Design], runs: Runs) -> Iterator[tuple[str, Arm]]:
    scores = look.scores
    yield "random", arm_from("random actions", student_interval(look.random))
    for name, design in designs.items():
        returns = scores.last[name]
        slices = runs.mean_returns(name, scores.steps, scores.seeds, _CURVE_POINTS).T
        middles = (np.arange(_CURVE_POINTS) + 0.5) * scores.steps / _CURVE_POINTS
        curve = [
            (int(step), *np.nan_to_num(interval, nan=interval.estimate).tolist())
            for step, interval in zip(middles, map(student_interval, slices), strict=True)
            if np.isfinite(interval.estimate)
        ]
        gain = None if name == "as_is" else student_interval(returns - scores.last["as_is"])
        details = {"returns": tuple(plain(returns)), "rising": name in look.rising}
        mean = student_interval(returns)
        yield name, arm_from(design.description, mean, gain, curve=tuple(curve), **details)
