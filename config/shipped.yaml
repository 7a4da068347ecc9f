# How the shipped policy is trained: on past the skill, to polish it.
/**:
  ros__parameters:
    stop_on_skill: false
    max_steps: 20000
    validation_interval: 20000
