# Trains on several maps, with the light, the shade, the ground, the camera, the grip and the delay
# drawn anew all the time, so that the policy carries over to places that it has not seen.
/**:
  ros__parameters:
    map: mixed
    sim_variety: 1.0
    updates_per_step: 0.2
    guide_steps: 100000
    stop_on_skill: false
    max_steps: 40000
    validation_interval: 40000
