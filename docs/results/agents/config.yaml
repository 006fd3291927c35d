version: 1
python_path: []
seeds: 2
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
- early
- final
random_reference: true
environments:
  CartPole-v1:
    id: null
    kwargs: {}
    dimensions: null
    steps: 15000
    perturbations:
    - kind: drop
      dimensions:
      - cart_velocity
      - pole_angular_velocity
    agents:
      a2c:
        algorithm: null
        settings:
          learning_rate: 0.001
        n_envs: 4
        steps: null
        trainer: null
        only: null
        zoo: null
        train_on: each
        model: null
        vec_normalize: null
      dqn:
        algorithm: null
        settings:
          learning_rate: 0.002
          batch_size: 64
          learning_starts: 500
          train_freq: 8
          target_update_interval: 200
          exploration_fraction: 0.3
        n_envs: 1
        steps: null
        trainer: null
        only: null
        zoo: null
        train_on: each
        model: null
        vec_normalize: null
      recurrent_ppo:
        algorithm: null
        settings:
          n_steps: 16
          batch_size: 256
          n_epochs: 4
          learning_rate: lin_6e-3
          policy_kwargs:
            lstm_hidden_size: 32
            net_arch:
            - 32
            activation_fn: ReLU
        n_envs: 16
        steps: null
        trainer: null
        only: null
        zoo: null
        train_on: each
        model: null
        vec_normalize: null
    fixes: null
  Pendulum-v1:
    id: null
    kwargs: {}
    dimensions: null
    steps: 50000
    perturbations:
    - kind: drop
      dimensions:
      - angular_velocity
    agents:
      ppo:
        algorithm: null
        settings:
          gamma: 0.9
          learning_rate: 0.001
        n_envs: 1
        steps: 100000
        trainer: null
        only: null
        zoo: null
        train_on: each
        model: null
        vec_normalize: null
      sac:
        algorithm: null
        settings:
          gamma: 0.95
          learning_rate: 0.003
          tau: 0.02
          batch_size: 128
          train_freq: 2
          policy_kwargs:
            net_arch:
            - 64
            - 64
        n_envs: 1
        steps: 6000
        trainer: null
        only: null
        zoo: null
        train_on: each
        model: null
        vec_normalize: null
    fixes: null
perturbations: []
fixes: null
rollouts:
  count: 1
  steps: 4000
  deterministic: true
  evaluation_episodes: 10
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
  explain: true
  network: false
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
