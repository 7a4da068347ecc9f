"""Replay memory, networks, and the learners that `algorithms.py` names."""
