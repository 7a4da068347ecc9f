# How the shipped streets policy is trained: obstacles, turns and every look, on several maps.
/**:
  ros__parameters:
    map: mixed
    obstacles: 1.5
    turns: true
    sim_variety: 1.0
    stop_on_skill: false
    max_steps: 40000
    validation_interval: 40000
