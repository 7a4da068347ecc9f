"""Replay memory, learners and the training loop."""
