"""Frame-to-command latency of `drive` beside bare relays; with --soak, the ONNX stack's memory."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from array import array
from itertools import count, cycle
from pathlib import Path

import cv2
import numpy as np
from common import DRIVER, memory_mb, running
from geometry_msgs.msg import Twist
from sensor_msgs.msg import CompressedImage

from dqn_driver.policy.file import SHIPPED_POLICIES
from dqn_driver.ros.launching.dds import THIS_HOST_ONLY
from dqn_driver.ros.messages import image_message, stamped
from dqn_driver.ros.tool_node import tool_node
from dqn_driver.training.config import Config
from dqn_driver.vehicles.sim.simulator import Simulator
from dqn_driver.vehicles.world import Split

FRAMES = 600
# Both stacks get a frame this often: soon enough that the safety node repeats no command.
PACE = 0.03


def camera_messages(width, height, kind):
    simulator = Simulator(Config(camera_width=width, camera_height=height))
    for episode in range(4):
        simulator.reset(Split.EVALUATION.rng(0, episode))
        image = simulator.render()
        data = array("B", cv2.imencode(".jpg", image[..., ::-1])[1].tobytes())
        yield (
            CompressedImage(format="jpeg", data=data)
            if kind == "jpeg"
            else image_message(image, 0, "")
        )


class Stack:
    def __init__(self, node, namespace, messages):
        self._node, self._messages, self._stamps = node, cycle(messages), count(10**8, 10**8)
        self._heard = []
        self._images = node.create_publisher(type(messages[0]), f"/{namespace}/image", 1)
        node.create_subscription(
            Twist, f"/{namespace}/command", lambda _: self._heard.append(time.perf_counter()), 1
        )

    def latency(self):
        message = stamped(next(self._messages), next(self._stamps))
        self._heard.clear()
        sent = time.perf_counter()
        self._images.publish(message)
        return self._heard[0] - sent if self._node.spin_until(lambda: self._heard, 0.2) else 0.2


def drive(policy):
    return [
        *DRIVER,
        "drive",
        "vehicle:=twist",
        "namespace:=ours",
        "armed:=true",
        f"policy:={policy}",
    ]


def compare(width, height, kind, policy):
    relay = [sys.executable, str(Path(__file__).with_name("relay.py"))]
    relays = [[*relay, role, kind] for role in ("camera", "policy", "safety")]
    messages = list(camera_messages(width, height, kind))
    with running(drive(policy), *relays), tool_node() as node:
        stacks = [Stack(node, name, messages) for name in ("ours", "relay")]
        node.spin_for(5)
        samples = []
        for _ in range(FRAMES + 30):
            for stack in stacks:
                due = time.monotonic() + PACE / 2
                while time.monotonic() < due - PACE / 2 + 0.001:
                    node.executor.spin_once(0)
                samples.append(stack.latency())
                time.sleep(max(0, due - time.monotonic()))
    ours, bare = np.percentile(np.reshape(samples, (-1, 2))[30:] * 1000, [50, 99], axis=0).T
    cells = [f"{o:.2f} / {b:.2f} = {o / b:.2f}" for o, b in zip(ours, bare, strict=True)]
    print(f"| {width}x{height} {kind} | " + " | ".join(cells) + " |", flush=True)


def soak(policy):
    with running(drive(policy)) as (launcher,), tool_node() as node:
        stack = Stack(node, "ours", list(camera_messages(256, 144, "raw")))
        node.spin_for(5)
        for frame in range(1, 100_001):
            stack.latency()
            if frame in (1000, 10_000, 50_000, 100_000):
                shared_once = sum(
                    p.memory_full_info().pss for p in [launcher, *launcher.children()]
                )
                print(
                    f"{frame} frames: {memory_mb(launcher):.0f} MB summed RSS, "
                    f"{shared_once / 1e6:.0f} MB PSS",
                    flush=True,
                )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--soak", action="store_true")
parser.add_argument("--policy", choices=SHIPPED_POLICIES, default="neighborhood")
parser.add_argument("--only", help="as 256raw")
arguments = parser.parse_args()
os.environ.update(THIS_HOST_ONLY)
with tempfile.TemporaryDirectory() as folder:
    onnx = Path(folder, "policy.onnx")
    subprocess.run([*DRIVER, "export", SHIPPED_POLICIES[arguments.policy], onnx], check=True)
    if arguments.soak:
        soak(onnx)
    else:
        print("| Camera | Median ms: ours / relay | p99 ms: ours / relay |")
        for size in [(256, 144), (1280, 720)]:
            for kind in ("raw", "jpeg"):
                if arguments.only in (None, f"{size[0]}{kind}"):
                    compare(*size, kind, onnx)
