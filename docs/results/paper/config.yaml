version: 1
python_path: []
seeds: 6
trainer: auto
compiled_envs: true
agents:
  ppo:
    algorithm: null
    settings: {}
    n_envs: 1
    steps: null
    trainer: null
    only: null
    zoo: null
    train_on: each
    model: null
    vec_normalize: null
tensorboard: false
stages:
- final
random_reference: true
environments:
  CartPole-v1:
    id: null
    kwargs: {}
    dimensions: null
    steps: 50000
    perturbations:
    - kind: ar_order
      dimensions:
      - pole_angle
      - pole_angular_velocity
      order:
      - 1
      - 2
      - 3
      - 4
      - 5
    agents: null
    fixes: null
  Pendulum-v1:
    id: null
    kwargs: {}
    dimensions: null
    steps: 450000
    perturbations:
    - kind: ar_order
      dimensions:
      - cos_theta
      - angular_velocity
      order:
      - 1
      - 2
      - 3
      - 4
      - 5
    agents: null
    fixes: null
  Acrobot-v1:
    id: null
    kwargs: {}
    dimensions: null
    steps: 50000
    perturbations:
    - kind: ar_order
      dimensions:
      - angular_velocity1
      - angular_velocity2
      order:
      - 1
      - 2
      - 3
      - 4
      - 5
    agents: null
    fixes: null
perturbations:
- kind: gaussian
  dimensions: each
  variance:
  - 0.01
  - 0.02
  - 0.05
  - 0.08
  - 1
  - 2
  - 4
  - 6
  - 8
  - 10
  - 20
- kind: ar
  dimensions: each
  coefficients:
  - - 0.1
  - - 0.3
  - - 0.5
  - - 0.9
  sigma: 0.1
- kind: drop
  dimensions: each
fixes: null
rollouts:
  count: 3
  steps: 2000
  deterministic: true
  evaluation_episodes: 50
mvs:
  tau_max: 5
  pc_alpha: null
  test: parcorr
  join_episodes: true
  max_samples: null
  max_variables: 24
  shuffles: 200
  seed: 0
  alpha: 0.05
history_gain:
  lags: 16
  floor: 0.01
  alpha: 0.05
  seed: 0
  explain: false
  network: false
  trees: false
measures: []
figures:
  interval: normal
  measures: []
  width: 7.5
  panel_height: 2.0
  style: []
  labels: {}
  titles: true
what_if: null
