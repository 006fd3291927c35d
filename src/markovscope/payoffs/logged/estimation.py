"""Answer `payoff` for a log. Each question is asked only if the one before allows it."""

from dataclasses import replace
from typing import Any

import numpy as np

from markovscope.budget import Budget, Progress
from markovscope.data.additions import Additions
from markovscope.data.logs.quality import data_warnings
from markovscope.data.logs.reading import read_log
from markovscope.data.logs.roles import Roles
from markovscope.data.trajectories import Trajectories
from markovscope.errors import InputError
from markovscope.intervals import Interval
from markovscope.measures.history_gain.measure import history_gain
from markovscope.offline.standing import loses_to_persistence
from markovscope.payoffs.logged import conclusions
from markovscope.payoffs.logged.conclusions import Conclusion
from markovscope.payoffs.logged.formula import evaluate_formula
from markovscope.payoffs.logged.halves import Half, effect_p_values, one_step_errors, split
from markovscope.payoffs.logged.returns import (
    Estimates,
    Stretches,
    early_ends,
    has_short_episodes,
    logged_return,
)
from markovscope.payoffs.logged.transitions import PastCode, blocks_of, usable_rows
from markovscope.payoffs.result import Arm, LogEvidence, PayoffResult, arm_from
from markovscope.payoffs.settings import ALPHA, BUDGET, PayoffSettings
from markovscope.phrases import count
from markovscope.sources.opening import OpenedSource, first_steps, open_source

FRAMES = 8
MOST_STEPS = 50_000
FEWEST_STEPS = 500
LEAST_EXPLORATION = 0.05
LEAST_COVERED = 0.75
_FIX_CODE = "fixed = result.fix(log)  # the log, with its past steps as columns"


def payoff_in_log(
    source: Any,
    roles: Roles,
    formula: str | None,
    settings: PayoffSettings,
    progress: Progress | None,
) -> PayoffResult:
    """Read a log, and estimate what it allows. The arguments are those of `payoff`."""
    budget = Budget(settings.budget or BUDGET, progress)
    with open_source(source, roles, policy=None, steps=None, env_steps=0, seed=0) as data:
        whole = _with_rewards(data, formula)
    log = first_steps(whole, settings.steps or MOST_STEPS)
    if settings.early_ends == "terminal" and log.terminated is None:
        log = log.replace(terminated=early_ends(log))
    ends_unknown = log.terminated is None and not settings.early_ends and early_ends(log).any()
    must_ask = ends_unknown and has_short_episodes(log, settings.horizon)
    assessment = _Assessment(log, settings, budget)
    conclusion = conclusions.WHY_EPISODES_END if must_ask else assessment.conclude()

    warnings = [*data.warnings, *data_warnings(log)]
    if settings.steps is None and whole.steps > MOST_STEPS:
        warnings.append(f"Only the first {MOST_STEPS:,} steps are used. Set steps for more.")
    if ends_unknown and not must_ask:
        warnings.append(conclusions.ENDS_UNKNOWN)
    pays = conclusion.verdict == "pays"
    past = [(name, assessment.frames - 1) for name in data.trajectories.names]
    return PayoffResult(
        verdict=conclusion.verdict,
        reason=conclusion.reason,
        advice=conclusion.advice,
        arms=assessment.arms,
        source=data.name,
        floor=settings.floor,
        frames=assessment.frames,
        share=conclusion.share,
        remedy="history" if pays else None,
        additions=Additions().plus(past if pays else ()),
        code=_FIX_CODE if pays else "",
        warnings=(*warnings, conclusions.CONFOUNDING),
        log=LogEvidence(
            steps=log.steps,
            episodes=log.episodes,
            roles=data.roles,
            dialect=roles.dialect_options(),
            episodes_from=data.episodes_from,
            reward_formula=formula,
            horizon=assessment.stretches.horizon,
            whole_episodes=assessment.stretches.whole_episodes,
            worth_trying=conclusion.worth_trying,
            **assessment.findings,
        ),
    )


def _with_rewards(data: OpenedSource, formula: str | None) -> Trajectories:
    log = data.trajectories
    if not log.action_names:
        raise InputError(
            "This log has no actions, so no policy can be judged. Name them: --action."
        )
    if formula is not None:
        name = "reward_formula" if log.rewards is None else log.reward_name
        rewards = evaluate_formula(formula, data.log or read_log(log))
        return log.replace(rewards=rewards, reward_name=name)
    if log.rewards is None:
        raise InputError(
            "This log has no reward. Name its column with --reward, or write it with "
            "--reward-formula, like '-abs(next(temperature) - 21)'."
        )
    return log


class _Assessment:
    """Gathers `arms`, and `findings` for a `LogEvidence`, as far as the log allows."""

    def __init__(self, log: Trajectories, settings: PayoffSettings, budget: Budget) -> None:
        self._log, self._settings, self._budget = log, settings, budget
        self.stretches = Stretches.of(log, settings.horizon)
        self.frames = settings.frames or FRAMES
        self.arms: dict[str, Arm] = {}
        self.findings: dict[str, Any] = {}

    def conclude(self) -> Conclusion:
        log, stretches = self._log, self.stretches
        usable = len(usable_rows(log, stretches.ended))
        if usable < FEWEST_STEPS:
            reason = f"The log has {count(usable, 'whole step')}, and {FEWEST_STEPS} are needed."
            return Conclusion(reason, "Log more steps.")
        counted = stretches.starts & np.isfinite(stretches.returns)
        blocks = blocks_of(log)[counted]
        if len(np.unique(blocks % 2)) < 2:
            reason = f"Too few stretches of {stretches.horizon} steps have every reward."
            return Conclusion(reason, "Set a shorter horizon.")
        own = logged_return(stretches.returns[counted], blocks)
        self.arms["logged"] = arm_from("the log's own policy", own)
        code = PastCode.of(log, self.frames - 1, shorten=self._settings.frames is None)
        self.frames = code.lags + 1
        first, second = split(log, code, replace(stretches, starts=counted), self._settings.seed)
        return self._screen(first, second) or self._estimate(first, second, own)

    def _screen(self, first: Half, second: Half) -> Conclusion | None:
        """The answer, if the log allows no estimate."""
        exploration = (first.exploration(second) + second.exploration(first)) / 2
        state, reward = effect_p_values(first, second)
        self.findings.update(exploration=exploration, state_p_value=state, reward_p_value=reward)
        has_effect = min(state, reward) <= ALPHA
        if exploration < LEAST_EXPLORATION:
            return conclusions.LITTLE_EXPLORATION if has_effect else conclusions.NO_EXPLORATION
        if not has_effect:
            return conclusions.NO_EFFECT
        self.findings["errors"] = errors = one_step_errors(first, second)
        return conclusions.POOR_SIMULATOR if loses_to_persistence(errors) else None

    def _estimate(self, first: Half, second: Half, own: Interval) -> Conclusion:
        scores, covered = [], []
        for name, half, other in (("first", first, second), ("second", second, first)):
            if not self._budget.allows(f"Searching for policies in the log's {name} half"):
                return conclusions.OUT_OF_TIME
            policies = half.find_policies()
            covered += [other.covered_share(policies[arm], half) for arm in ("as_is", "history")]
            scores.append(other.score(policies))
        self.findings["covered"] = float(np.mean(covered))
        if np.mean(covered) < LEAST_COVERED:
            return conclusions.POOR_COVERAGE
        returns = {arm: np.array([[s[arm] for s in half] for half in scores]) for arm in policies}
        estimates = Estimates(returns, own, self._settings.floor)
        self.findings["simulated_return"] = estimates.of("logged").estimate
        with_history = f"learned with {count(self.frames - 1, 'past step')}"
        self.arms |= {
            "random": arm_from("random among logged actions", estimates.of("random")),
            "as_is": arm_from("learned without history", estimates.of("as_is")),
            "history": arm_from(with_history, estimates.of("history"), estimates.gain),
        }
        conclusion = conclusions.from_estimates(estimates, self.arms)
        gained_little = conclusion.share is not None and conclusion.verdict != "pays"
        if gained_little and self._remembers_further():
            return conclusions.beyond_the_window(conclusion, self.frames)
        return conclusion

    def _remembers_further(self) -> bool:
        """Whether the log has memory that the simulator's window cannot hold."""
        gain = history_gain(self._log, budget=self._budget)
        return gain.verdict == "not_markov" and (gain.order is None or gain.order > self.frames)
