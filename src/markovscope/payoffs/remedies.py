"""The lines of code that apply a remedy."""

from pprint import pformat

from markovscope.agents.agent import Agent
from markovscope.agents.ppo_settings import linear_start
from markovscope.environments.history import History


def wrapper_code(history: History) -> str:
    """Python that adds a history to `env`.

    >>> print(wrapper_code(History([("x", 1), ("x", 2)], [("x", 0.1)])))
    from markovscope.wrappers import AddHistory
    <BLANKLINE>
    terms = [('x', 2)]
    scales = {'x': 0.1}
    env = AddHistory(env, terms, scales=scales)
    """
    names, lines = [], []
    if history.summaries:
        names += ["AddSummaries", "Summary"]
        summaries = "".join(f"    {summary},\n" for summary in history.summaries)
        lines += [f"summaries = [\n{summaries}]", "env = AddSummaries(env, summaries)"]
    if history.terms:
        names.append("AddHistory")
        longest = dict(sorted(history.terms))  # a lag brings the shorter ones
        lines.append(_assignment("terms", list(longest.items())))
        if history.scales:
            lines.append(_assignment("scales", dict(history.scales)))
        lines.append(f"env = AddHistory(env, terms{', scales=scales' if history.scales else ''})")
    return "\n".join([f"from markovscope.wrappers import {', '.join(sorted(names))}", "", *lines])


def recurrent_code(history: History, agent: Agent) -> str:
    """Python that builds the recurrent arm's learner on `make_env`."""
    settings = {name: value for name, value in agent.settings.items() if name != "normalize"}
    network = {k: v for k, v in settings.pop("policy_kwargs").items() if k != "activation_fn"}
    starts = {name: start for name, value in settings.items() if (start := linear_start(value))}
    schedules = "".join(f"settings[{k!r}] = LinearSchedule({v}, 0, 1)\n" for k, v in starts.items())
    return f"""\
from markovscope.wrappers import AddHistory
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecNormalize
from torch.nn import ReLU

{_assignment("last_step", list(history.terms))}
{_assignment("settings", {k: v for k, v in settings.items() if k not in starts})}
{schedules}{_assignment("network", network)}
network['activation_fn'] = ReLU
envs = make_vec_env(lambda: AddHistory(make_env(), last_step), {agent.n_envs})
envs = VecNormalize(envs, gamma=settings['gamma'])
model = RecurrentPPO('MlpLstmPolicy', envs, policy_kwargs=network, **settings)"""


def _assignment(name: str, value: object) -> str:
    start = f"{name} = "
    return start + pformat(value, compact=True, width=72).replace("\n", "\n" + " " * len(start))
