"""Real cars, and other people's simulators, reached only through their ROS topics."""
