"""Reading and writing rosbag2 storage as raw messages, with no ROS."""
