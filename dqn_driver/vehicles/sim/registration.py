"""Importing this tells Gymnasium of the built-in simulator."""

import gymnasium

gymnasium.register(
    "dqn_driver/Neighborhood-v0", entry_point="dqn_driver.training.environment:NeighborhoodEnv"
)
