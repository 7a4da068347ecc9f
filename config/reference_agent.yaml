# The settings of the AirSim Neighborhood agent that this package replaces, with the cookbook's
# network. It is here for comparison: it learns far more slowly than the defaults.
/**:
  ros__parameters:
    model: cookbook
    algorithm: dqn
    gamma: 0.99
    n_steps: 1
    learning_rate: 0.001
    weight_decay: 0.0
    weight_averaging: 0.0
    mirror: false
    colour_jitter: 0.0
    replay_capacity: 3000
    prefill_steps: 3000
    batch_size: 32
    updates_per_step: 1.0
    update_after_episode: true
    surprise: reward_gap
    surprise_exponent: 1.0
    target_update_interval: 300
    epsilon_start: 1.0
    epsilon_per_episode: 0.003
    epsilon_end: 0.05

    task_weight: 1.0
    guide_weight: 0.0
    crash_penalty: 0.0
    normalise_rewards: false
    return_decay: 0.0
    advantage_weight: 0.0
    optimism: 0.5
    target_rate: 0.0
    epsilon_hold: 1
    validation_interval: 10000
    max_steps: 1000000
