# How the shipped streets policy is trained: obstacles, turns and every look, on several maps.
/**:
  ros__parameters:
    map: mixed
    obstacles: 1.5
    turns: true
    sim_variety: 1.0
    # So many looks need many more steps, and fewer updates on each.
    updates_per_step: 0.2
    dropout: 0.0
    weight_averaging: 0.999
    replay_capacity: 150000
    checkpoint_seconds: 600.0
    stop_on_skill: false
    max_steps: 150000
    validation_interval: 150000
