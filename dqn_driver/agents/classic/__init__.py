"""Learners with tiles, radial features or trees."""
