version: 1
python_path: []
seeds:
- 6
- 7
- 8
- 9
- 10
- 11
- 12
- 13
- 14
- 15
- 16
- 17
- 18
- 19
- 20
- 21
- 22
- 23
- 24
- 25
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
      - 3
      - 5
    - kind: drop
      dimensions:
      - - cart_position
      - - pole_angular_velocity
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
      - 3
      - 5
    - kind: drop
      dimensions:
      - - cos_theta
      - - angular_velocity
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
    - kind: drop
      dimensions: each
    agents: null
    fixes: null
perturbations:
- kind: gaussian
  dimensions: each
  variance:
  - 0.05
  - 8
- kind: ar
  dimensions: each
  coefficients:
  - - 0.1
  - - 0.9
  sigma: 0.1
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
history_gain: false
measures: []
figures:
  interval: student
  measures: []
  width: 7.5
  panel_height: 2.0
  style: []
  labels: {}
  titles: true
what_if: null
