"""Let RecurrentPPO train its LSTM on whole sequences, and not one step at a time."""

from typing import Any

import torch


def train_on_whole_sequences(policy: Any) -> None:
    """Change how a recurrent policy evaluates minibatches, to the same result in less time.

    sb3-contrib cuts a minibatch into sequences at each episode's start. Yet if any sequence begins
    an episode, it steps through all of them in Python, to reset the LSTM wherever one might.
    Resetting those states beforehand lets it make one call.

    Only this instance changes, so the model that is saved is a stock one.
    """
    evaluate_actions = policy.evaluate_actions

    def evaluate(observations: Any, actions: Any, states: Any, starts: torch.Tensor) -> Any:
        by_sequence = starts.reshape(states.pi[0].shape[1], -1)
        if not by_sequence[:, 1:].any():
            kept = (1 - by_sequence[:, 0]).view(1, -1, 1)
            states = states._make((hidden * kept, cell * kept) for hidden, cell in states)
            starts = torch.zeros_like(starts)
        return evaluate_actions(observations, actions, states, starts)

    policy.evaluate_actions = evaluate
