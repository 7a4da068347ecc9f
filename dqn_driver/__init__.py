"""Teaches a car to drive from its camera, on a ROS 2 graph."""

import gymnasium

gymnasium.register("dqn_driver/Neighborhood-v0", entry_point="dqn_driver.sim.env:NeighborhoodEnv")
