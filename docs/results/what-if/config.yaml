version: 1
python_path: []
seeds: 5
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
environments: {}
perturbations: []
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
  join_episodes: false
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
what_if:
  taxi:
    log: null
    steps: 10000
    epsilon: 0.1
  heating:
    log: null
    hours: 4380
    reward_every: 1
  matrix:
    bins: null
    lags: 9
    permutations: 99
    discount: 0.9
    seed: 0
  simulator:
    context: 24
    bins: 32
    action_bins: 16
    width: 48
    layers: 2
    heads: 4
    updates: 3000
    patience: 300
    batch_size: 16
    learning_rate: 0.003
    validation: 0.1
    test: 0.1
  augmentation:
    ratio: 1.0
    horizon: 48
    support: 0.02
  planner:
    horizon: 10
    candidates: 48
    rounds: 2
    support: 0.02
    discount: 1.0
  cql:
    updates: 3000
    history: 3
    conservatism: 0.01
    discount: 0.9
    n_steps: 1
    learning_rate: 0.001
    batch_size: 128
    width: 128
    target_interval: 100
    action_bins: 16
  evaluation:
    episodes: 6
    hours: 168
