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
random_reference: false
environments:
  CartPole-v1:
    id: null
    kwargs: {}
    dimensions: null
    steps: 50000
    perturbations:
    - kind: observation_delay
      steps: 2
    - kind: action_delay
      steps: 2
    - kind: sticky_actions
      probability: 0.25
    - kind: packet_loss
      probability: 0.3
    - kind: stuck
      dimensions:
      - pole_angular_velocity
      probability: 0.05
      duration: 10
    - kind: white_noise_channels
      count: 4
    - kind: mute
      dimensions:
      - pole_angular_velocity
      after: 25000
    - kind: composed
      parts:
      - kind: action_delay
        steps: 1
      - kind: packet_loss
        probability: 0.3
    agents: null
    fixes: null
  Pendulum-v1:
    id: null
    kwargs: {}
    dimensions: null
    steps: 100000
    perturbations:
    - kind: action_delay
      steps: 3
    - kind: action_noise
      variance: 1
    - kind: action_noise
      variance: 0.19
      coefficients:
      - 0.9
    - kind: drift
      dimensions:
      - angular_velocity
      sigma: 0.1
    - kind: quantise
      dimensions:
      - angular_velocity
      step: 2
    - kind: composed
      parts:
      - kind: gaussian
        dimensions:
        - angular_velocity
        variance: 0.25
      - kind: observation_delay
        dimensions:
        - angular_velocity
        steps: 2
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
    fixes: null
perturbations: []
fixes: null
rollouts:
  count: 2
  steps: 2500
  deterministic: false
  evaluation_episodes: 20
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
what_if: null
