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
- final
random_reference: true
environments:
  CartPole-v1:
    id: null
    kwargs: {}
    dimensions: null
    steps: 50000
    perturbations:
    - kind: drop
      dimensions:
      - cart_velocity
      - pole_angular_velocity
    - kind: observation_delay
      steps: 4
    - kind: gaussian
      dimensions:
      - cart_position
      variance: 0.02
    agents: null
    fixes:
      recommended: true
      frame_stack: 4
      recurrent:
        algorithm: null
        settings:
          gamma: 0.98
          normalize: true
          n_steps: 64
          batch_size: 128
          n_epochs: 8
          learning_rate: lin_3e-3
          clip_range: lin_0.2
          gae_lambda: 0.8
          policy_kwargs:
            lstm_hidden_size: 64
            net_arch:
            - 64
            activation_fn: ReLU
            ortho_init: false
        n_envs: 16
        steps: 100000
        trainer: null
        only:
        - drop-*
        zoo: null
        train_on: each
        model: null
        vec_normalize: null
  Pendulum-v1:
    id: null
    kwargs: {}
    dimensions: null
    steps: 100000
    perturbations:
    - kind: drop
      dimensions:
      - angular_velocity
    - kind: action_delay
      steps: 3
    - kind: action_noise
      variance: 9
    agents:
      ppo:
        algorithm: null
        settings:
          gamma: 0.9
          learning_rate: 0.001
        n_envs: 1
        steps: null
        trainer: null
        only: null
        zoo: null
        train_on: each
        model: null
        vec_normalize: null
    fixes:
      recommended: true
      frame_stack: 4
      recurrent:
        algorithm: null
        settings:
          gamma: 0.9
          normalize: true
          n_steps: 64
          batch_size: 128
          n_epochs: 8
          learning_rate: lin_3e-3
          clip_range: lin_0.2
          gae_lambda: 0.8
          policy_kwargs:
            lstm_hidden_size: 64
            net_arch:
            - 64
            activation_fn: ReLU
            ortho_init: false
        n_envs: 16
        steps: 100000
        trainer: null
        only:
        - drop-*
        zoo: null
        train_on: each
        model: null
        vec_normalize: null
perturbations: []
fixes: null
rollouts:
  count: 1
  steps: 4000
  deterministic: true
  evaluation_episodes: 20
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
