"""Training an LSTM on whole sequences, against stock RecurrentPPO."""

import gymnasium as gym
import pytest
import torch
from sb3_contrib import RecurrentPPO

from markovscope.agents.sb3_recurrent import train_on_whole_sequences


def trained(network, *, whole):
    """The weights after one update on episodes of many lengths, and the calls of the LSTM."""
    model = RecurrentPPO(
        "MlpLstmPolicy",
        gym.make("CartPole-v1"),
        n_steps=128,
        batch_size=64,
        n_epochs=2,
        policy_kwargs={"lstm_hidden_size": 8, "net_arch": [8], **network},
        seed=0,
    )
    if whole:
        train_on_whole_sequences(model.policy)
    calls = []
    model.policy.lstm_actor.register_forward_hook(lambda lstm, *_: calls.append(lstm.training))
    model.learn(256)
    return model.policy.state_dict(), sum(calls)


@pytest.mark.parametrize(
    "network", [{"n_lstm_layers": 2}, {"shared_lstm": True, "enable_critic_lstm": False}]
)
def test_it_learns_the_same_weights_in_one_call_a_minibatch(network):
    (stock, many), (ours, few) = (trained(network, whole=whole) for whole in (False, True))
    torch.testing.assert_close(ours, stock, atol=1e-5, rtol=0)
    assert few == 8 < many / 10
