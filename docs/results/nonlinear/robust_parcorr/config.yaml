version: 1
python_path: []
seeds: 3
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
- random
random_reference: false
environments:
  Pendulum-v1:
    id: null
    kwargs: {}
    dimensions: null
    steps: 50000
    perturbations:
    - kind: drop
      dimensions:
      - angular_velocity
    - kind: gaussian
      dimensions:
      - angular_velocity
      variance: 1
    agents: null
    fixes: null
perturbations: []
fixes: null
rollouts:
  count: 1
  steps: 5000
  deterministic: true
  evaluation_episodes: 50
mvs:
  tau_max: 2
  pc_alpha: 0.05
  test: robust_parcorr
  join_episodes: false
  max_samples: 250
  max_variables: 24
  shuffles: 60
  seed: 0
  alpha: 0.05
history_gain:
  lags: 16
  floor: 0.01
  alpha: 0.05
  seed: 0
  explain: true
  network: true
  trees: true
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
