import sys
from glob import glob
from pathlib import Path

from setuptools import find_packages, setup

PACKAGE = "dqn_driver"
NODES = [
    "camera",
    "policy",
    "safety",
    "episode",
    "trainer",
    "sim",
    "referee",
    "recorder",
    "player",
    "gym",
    "lane",
    "teacher",
    "navigator",
]
# `ros2 run dqn_driver TOOL` works after colcon's `install` or `develop`. pip would put these on
# the PATH, where such general names do not belong.
TOOLS = ["evaluate", "export", "report", "doctor", "roads", "import", "stand-in"]
TOOLS = TOOLS if {"install", "develop"} & set(sys.argv) else []
# What a normal ROS 2 install already has, and must not have shadowed.
ROS_WHEELS = [
    "cv-bridge",
    "opencv-python-headless<5",
    "ros-jazzy-rclpy==7.1.6",
    "ros-jazzy-rmw-fastrtps-cpp==8.4.3",
    "ros-jazzy-diagnostic-msgs==5.3.6",
    "ros-jazzy-nav-msgs==5.3.6",
    "ros-jazzy-sensor-msgs==5.3.6",
    "ros-jazzy-std-srvs==5.3.6",
    "ros-jazzy-visualization-msgs==5.3.6",
]


def listed_in(name: str) -> list[str]:
    lines = (Path(__file__).resolve().parent / "requirements" / name).read_text().splitlines()
    return [line for line in lines if not line.startswith("#")]


setup(
    name=PACKAGE,
    version="0.2.0",
    description="Teaches a car to drive from its camera, on a ROS 2 graph",
    license="MIT",
    python_requires=">=3.10",
    packages=find_packages(include=[f"{PACKAGE}*"]),
    package_data={f"{PACKAGE}.policy": ["*.safetensors"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        (f"share/{PACKAGE}/launch", glob("launch/*.launch.py")),
        (f"share/{PACKAGE}/config", glob("config/*")),
    ],
    install_requires=listed_in("driving.txt"),
    extras_require={
        "train": listed_in("training.txt"),
        "ros": ROS_WHEELS + listed_in("training.txt") + ["rosbags>=0.11"],
        "vehicle": ROS_WHEELS,
        "onnx": ["onnxruntime", "onnxscript"],
        "test": ["hypothesis", "pytest", "rosbags"],
    },
    entry_points={
        "console_scripts": [
            *(f"{name} = {PACKAGE}.cli.__main__:main" for name in ["dqn-driver", *TOOLS]),
            *(f"{role}_node = {PACKAGE}.ros.nodes.__main__:main" for role in NODES),
        ]
    },
)
