# yaml-language-server: $schema=schema.json
# config/paper.yaml under twenty seeds, for the claims that six leave unclear. Seeds differ far more
# than neighbouring levels do, so this keeps every dimension and kind of noise, at fewer levels.
# All of it was fixed before any run. The seeds are not among the six, so the tables are independent.
version: 1
seeds: [6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25]

environments:
  CartPole-v1:
    steps: 50000
    perturbations:
      - {kind: ar_order, dimensions: [pole_angle, pole_angular_velocity], order: [1, 3, 5]}
      - {kind: drop, dimensions: [[cart_position], [pole_angular_velocity]]}
  Pendulum-v1:
    steps: 450000
    perturbations:
      - {kind: ar_order, dimensions: [cos_theta, angular_velocity], order: [1, 3, 5]}
      - {kind: drop, dimensions: [[cos_theta], [angular_velocity]]}
  Acrobot-v1:
    steps: 50000
    perturbations:
      - {kind: ar_order, dimensions: [angular_velocity1, angular_velocity2], order: [1, 2, 3, 4, 5]}
      - {kind: drop, dimensions: each}

perturbations:
  # The third lowest and the third highest of the paper's variances, and the ends of its coefficients.
  - {kind: gaussian, dimensions: each, variance: [0.05, 8]}
  - {kind: ar, dimensions: each, coefficients: [[0.1], [0.9]], sigma: 0.1}

rollouts: {count: 3, steps: 2000, deterministic: true, evaluation_episodes: 50}

mvs: {tau_max: 5, alpha: 0.05, test: parcorr, join_episodes: true}

history_gain: false
