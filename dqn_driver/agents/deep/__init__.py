"""Learners with a network."""
