"""Trains a policy. `--show-args` lists the arguments."""

from launch import LaunchDescription

from dqn_driver.ros.launching.ros_launch import launch_description


def generate_launch_description() -> LaunchDescription:
    return launch_description("train")
