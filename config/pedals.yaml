# The network also works the pedals: each steering can be had at cruising or at sprinting speed.
/**:
  ros__parameters:
    sprint_speed: 14.0
    speed_input: true
    stop_on_skill: false
    max_steps: 10000
    validation_interval: 10000
