"""Thin ROS 2 nodes, and everything else that imports ROS."""
