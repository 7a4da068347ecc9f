"""Teaches a car to drive from its camera, on a ROS 2 graph."""

import os

# A launcher's nodes load Gymnasium only if they use it, since a car has little memory to spare.
if "DQN_DRIVER_SESSION" not in os.environ:
    import dqn_driver.sim.registration  # noqa: F401
