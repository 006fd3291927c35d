# yaml-language-server: $schema=schema.json
# Close the loop: break an environment, retrain with the history that `check` recommends, and
# compare with a blind frame stack and an LSTM. In some of these faults history should not help.
version: 1
seeds: 3

environments:
  CartPole-v1:
    steps: 50000
    perturbations:
      - {kind: drop, dimensions: [cart_velocity, pole_angular_velocity]}
      - {kind: observation_delay, steps: 4}
      - {kind: gaussian, dimensions: [cart_position], variance: 0.02}
    fixes:
      recommended: true
      frame_stack: 4
      # The LSTM of `payoff --recurrent`. It is most of the cost.
      recurrent: &recurrent
        only: ["drop-*"]
        steps: 100000
        n_envs: 16
        settings: &lstm
          gamma: 0.98
          normalize: true
          n_steps: 64
          batch_size: 128
          n_epochs: 8
          learning_rate: lin_3e-3
          clip_range: lin_0.2
          gae_lambda: 0.8
          policy_kwargs: {lstm_hidden_size: 64, net_arch: [64], activation_fn: ReLU, ortho_init: false}
  Pendulum-v1:
    steps: 100000
    agents:
      ppo:
        # With the defaults, Pendulum needs four times this budget.
        settings: {gamma: 0.9, learning_rate: 0.001}
    perturbations:
      - {kind: drop, dimensions: [angular_velocity]}
      - {kind: action_delay, steps: 3}
      - {kind: action_noise, variance: 9}
    fixes:
      recommended: true
      frame_stack: 4
      recurrent: {<<: *recurrent, settings: {<<: *lstm, gamma: 0.9}}

rollouts: {count: 1, steps: 4000, evaluation_episodes: 20}

# As in the paper. Otherwise a falling pole's episodes are too short to score.
mvs: {join_episodes: true}

# The network takes seconds a run. Without it, more runs are inconclusive.
history_gain: {network: false}
