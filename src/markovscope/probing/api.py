"""Name the hidden variables of a simulator."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from markovscope.agents.policies import Policy, RandomPolicy
from markovscope.budget import Budget, Progress
from markovscope.errors import InputError
from markovscope.probing.conclusion import conclude
from markovscope.probing.experiments import Experiments
from markovscope.probing.holders import GetState, Holder, SetState, UserHolder
from markovscope.probing.investigation import Investigation
from markovscope.probing.recording import HeldActions, StateRecording, record_states
from markovscope.probing.result import ProbeResult
from markovscope.probing.settings import PROBE_BUDGET, ProbeSettings
from markovscope.seeding import global_generators_kept
from markovscope.sources.driving import Driver
from markovscope.sources.opening import as_env, is_factory

_REPLAY_TEST_STEPS = 200
_GIVE_A_FACTORY = (
    "`probe` overwrites a simulator's state, so it works only on instances that it makes itself. "
    "Give an environment's id, or a function that makes a new single environment on each call."
)


def probe(
    make_env: str | Callable[[], gym.Env],
    *,
    policy: Any = None,
    get_state: GetState | None = None,
    set_state: SetState | None = None,
    steps: int = ProbeSettings.steps,
    horizon: int = ProbeSettings.horizon,
    floor: float = ProbeSettings.floor,
    seed: int = 0,
    verify: bool = True,
    budget: float | None = PROBE_BUDGET,
    progress: Progress | None = None,
) -> ProbeResult:
    """Find the state that drives a simulator's outcomes, and that its observation does not give.

    It overwrites the simulator's variables and steps it from states that it never reached by
    itself. Never aim it at an environment that drives hardware or a live service.

    Args:
        make_env: A Gymnasium id, or a function that makes a new environment.
        policy: As for `check`. By default actions are random, and at times held for a while.
        get_state: For state that Python cannot see, such as that of a C library. It takes the
            unwrapped environment, and returns a dict from names to values.
        set_state: Takes the unwrapped environment and such a dict, and puts the values back. The
            variables are then called `state.NAME`.
        steps: How many steps to record.
        horizon: For how many steps to follow the effect of an edit.
        floor: The smallest effect that counts, as a share of an outcome's variance.
        seed: Fixes the episodes, the actions and the trials.
        verify: If something is hidden, apply the fix and probe again.
        budget: The CPU-seconds after which to answer with what is known. None for no limit.
        progress: Called with a few words on each stage, such as `print`.

    >>> from markovscope.wrappers import DropDimensions
    >>> def make_env():
    ...     return DropDimensions(gym.make("MountainCar-v0"), "velocity")
    >>> result = probe(make_env, steps=200, horizon=5)
    >>> result.verdict, result.hidden, result.fixed_verdict
    ('not_markov', ('unwrapped.state[1]',), 'markov')
    """
    settings = ProbeSettings(steps=steps, horizon=horizon, floor=floor, seed=seed)
    if (get_state is None) != (set_state is None):
        raise InputError("Give both get_state and set_state, or neither.")
    if not isinstance(make_env, str) and not is_factory(make_env):
        raise InputError(_GIVE_A_FACTORY)
    prober = _Prober(make_env, policy, get_state, set_state, settings, Budget(budget, progress))
    with global_generators_kept():
        prober.require_new_instances()
    with global_generators_kept(), _without_warnings():
        result = prober.run()
        if not verify or not result.hidden or not prober.budget.allows("Probing the fix"):
            return result
        fixed = replace(prober, fix=partial(result.fix, get_state=get_state)).run()
    return replace(result, fixed_verdict=fixed.verdict, fixed_hidden=fixed.hidden)


@contextmanager
def _without_warnings() -> Iterator[None]:
    """Edited states make a simulator warn. MuJoCo would also write a log file."""
    with warnings.catch_warnings(action="ignore"), ExitStack() as stack:
        if mujoco := sys.modules.get("mujoco"):
            stack.callback(mujoco.set_mju_user_warning, mujoco.get_mju_user_warning())
            mujoco.set_mju_user_warning(lambda message: None)
        yield


@dataclass(frozen=True)
class _Prober:
    source: Any
    policy: Any
    get_state: GetState | None
    set_state: SetState | None
    settings: ProbeSettings
    budget: Budget
    fix: Callable[[gym.Env], gym.Env] | None = None

    def require_new_instances(self) -> None:
        first, second = self._make(), self._make()
        if first.unwrapped is second.unwrapped:
            raise InputError(f"The function returned the same environment twice. {_GIVE_A_FACTORY}")
        first.close()
        second.close()

    def run(self) -> ProbeResult:
        settings = self.settings
        self.budget.allows("Recording")
        with self._recorded(settings.steps) as (recording, driver):
            rng = np.random.default_rng([settings.seed, 1])
            experiments = Experiments(recording, settings.horizon, rng, self.budget)
            investigation = Investigation(experiments, settings.floor)
            investigation.run()
            return conclude(investigation, driver.name, driver.warnings, self._repeats)

    def _repeats(self) -> bool:
        outcomes = []
        for _ in range(2):
            with self._recorded(_REPLAY_TEST_STEPS) as (recording, _):
                outcomes.append(recording.outcomes)
        return all(map(np.array_equal, *outcomes))

    def _make(self) -> gym.Env:
        if not isinstance(env := as_env(self.source), gym.Env):
            raise InputError(_GIVE_A_FACTORY)
        return env

    @contextmanager
    def _recorded(self, steps: int) -> Iterator[tuple[StateRecording, Driver]]:
        with closing(self._make()) as env:
            driver = Driver(env, self.policy, self.settings.seed)
            policy = driver.policies[0]
            extra: list[Holder] = []
            if isinstance(policy, RandomPolicy) and not env.has_wrapper_attr("action_masks"):
                policy = HeldActions(policy)
            if self.get_state and self.set_state:
                extra.append(UserHolder(env.unwrapped, self.get_state, self.set_state))
            if self.fix is not None:
                env = self.fix(env)
                policy = _WithoutExtension(policy, env)
            with driver.errors_explained():
                recording = record_states(
                    env,
                    policy,
                    extra,
                    steps=steps,
                    seed=self.settings.seed,
                    seconds=self.budget.seconds / 4,
                )
            yield recording, driver


@dataclass(frozen=True)
class _WithoutExtension:
    """Shows a policy the observation that it was made for, whatever the fix adds."""

    policy: Policy
    env: Any

    def reset(self, seed: int) -> None:
        self.policy.reset(seed)

    def act(self, observation: Any) -> Any:
        return self.policy.act(getattr(self.env, "original_observation", observation))
