# yaml-language-server: $schema=schema.json
# The whole study of "Quantifying First-Order Markov Breakdowns in Noisy Reinforcement Learning:
# A Causal Discovery Approach". PPO keeps all of Stable-Baselines3's defaults, ten epochs among
# them: the paper also mentions four, with which Pendulum does not learn.
version: 1
seeds: 6

environments:
  CartPole-v1:
    steps: 50000
    perturbations:
      - {kind: ar_order, dimensions: [pole_angle, pole_angular_velocity], order: [1, 2, 3, 4, 5]}
  Pendulum-v1:
    steps: 450000
    perturbations:
      - {kind: ar_order, dimensions: [cos_theta, angular_velocity], order: [1, 2, 3, 4, 5]}
  Acrobot-v1:
    steps: 50000
    perturbations:
      - {kind: ar_order, dimensions: [angular_velocity1, angular_velocity2], order: [1, 2, 3, 4, 5]}

perturbations:
  - {kind: gaussian, dimensions: each, variance: [0.01, 0.02, 0.05, 0.08, 1, 2, 4, 6, 8, 10, 20]}
  - {kind: ar, dimensions: each, coefficients: [[0.1], [0.3], [0.5], [0.9]], sigma: 0.1}
  - {kind: drop, dimensions: each}

rollouts: {count: 3, steps: 2000, deterministic: true, evaluation_episodes: 50}

# The paper's code joins episodes end to end, so that lags cross resets.
mvs: {tau_max: 5, alpha: 0.05, test: parcorr, join_episodes: true}

# Our own measure, which the paper does not use, at a third of its cost: more runs are inconclusive.
history_gain: {trees: false, network: false, explain: false}

# The paper's interval, 1.96 σ/√n. For its MVS-only figures, add `measures: [return, mvs]`.
figures: {interval: normal}
