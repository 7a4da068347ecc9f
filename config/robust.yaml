# Trains on several maps, with the light, the shade, the ground, the camera, the grip and the delay
# drawn anew all the time, so that the policy carries over to places that it has not seen.
/**:
  ros__parameters:
    map: varied
    sim_variety: 1.0
    # The guide stays: under so many looks, distant returns are mostly noise.
    guide_steps: 0
    gamma: 0.3
    surprise_exponent: 1.0
    colour_jitter: 0.0
    updates_per_step: 0.35
    learning_rate: 0.002
    weight_decay: 0.1
    stop_on_skill: false
    max_steps: 24000
    validation_interval: 24000
