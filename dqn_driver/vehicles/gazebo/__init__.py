"""Gazebo, in a process of its own."""
