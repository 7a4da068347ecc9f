# The network also works the pedals: each steering can be had at cruising or at sprinting speed.
/**:
  ros__parameters:
    sprint_speed: 15.0
    speed_input: true
    stop_on_skill: false
    max_steps: 6000
    validation_interval: 6000
