# Gymnasium's CarRacing. It needs `pip install 'gymnasium[box2d]'`.
/**:
  ros__parameters:
    vehicle: gymnasium
    gym_env: CarRacing-v3
    # Without the dashboard, the picture can be mirrored.
    crop_top: 0
    crop_rows: 84
    frame_width: 32
    frame_height: 28
    stack_depth: 3
    mirror: true
    command_history: 2
    action_repeat: 4
    # Steering, throttle and brake.
    action_values: [0, 0.5, 0,   0, 0, 0,   0, 0, 0.5,
                    -0.3, 0.2, 0,   0.3, 0.2, 0,   -1, 0, 0,   1, 0, 0]
    gamma: 0.95
    n_steps: 5
    task_weight: 0.2
    epsilon_steps: 2000
    validation_episodes: 3
    validation_interval: 5000
    max_steps: 30000
