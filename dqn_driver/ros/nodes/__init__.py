"""Thin nodes over the core."""
