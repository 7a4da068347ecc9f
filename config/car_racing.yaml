# Gymnasium's CarRacing. It needs `pip install 'gymnasium[box2d]'`.
/**:
  ros__parameters:
    vehicle: gymnasium
    gym_env: CarRacing-v3
    # Without the dashboard, the picture can be mirrored.
    crop_top: 0
    crop_rows: 80
    crop_left: 8
    crop_columns: 80
    frame_width: 40
    frame_height: 40
    conv_channels: [32, 64]
    conv_kernels: [5, 3]
    conv_strides: [4, 2]
    hidden_units: [256]
    mirror: true
    command_history: 2
    action_repeat: 4
    # Steering, throttle and brake. The car spins under much throttle, so turning brakes it.
    action_values: [0, 0.15, 0,   -0.15, 0.1, 0,   0.15, 0.1, 0,   -0.5, 0, 0.1,   0.5, 0, 0.1]
    # Seen from above, steering does not shift the picture sideways, so this is a plain double DQN.
    algorithm: double_dqn
    normalise_rewards: false
    return_decay: 0.0
    advantage_weight: 0.0
    optimism: 0.5
    target_rate: 0.0
    crash_penalty: 0.0
    stack_depth: 4
    colour_jitter: 0.0
    weight_averaging: 0.99
    epsilon_start: 1.0
    epsilon_end: 0.03
    epsilon_hold: 1
    gamma: 0.9
    n_steps: 5
    task_weight: 0.2
    learning_rate: 0.0005
    weight_decay: 0.1
    surprise_exponent: 0.4
    updates_per_step: 1.5
    prefill_steps: 100
    epsilon_steps: 700
    validation_episodes: 3
    validation_interval: 2500
    # 30,000 of the environment's own.
    max_steps: 7500
