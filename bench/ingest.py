"""One trainer fed by many pretend 10 Hz actors, which send the real messages from one process."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from bare import trained
from common import DRIVER, running, summary_of
from std_msgs.msg import UInt8MultiArray

from dqn_driver.config import Config
from dqn_driver.config.loading import read_parameter_file
from dqn_driver.learning.steps import Origin, encode_steps, layout_of
from dqn_driver.nodes import topics
from dqn_driver.nodes.episode_node import BATCH_SECONDS
from dqn_driver.nodes.messages import blob_message
from dqn_driver.nodes.tool_node import tool_node
from dqn_driver.running.graph import shared_namespace

SECONDS, BATCH = 20, round(BATCH_SECONDS / Config.period)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("counts", type=int, nargs="*", default=[100, 300, 600])
training = trained(Config(max_steps=SECONDS * 10))
drive = np.zeros(training.steps, training.dtype)
for name in drive.dtype.names:
    drive[name] = training.replay[name][: len(drive)]

for count in parser.parse_args().counts:
    with tempfile.TemporaryDirectory() as folder, tool_node(this_host_only=True) as node:
        topic = f"{shared_namespace('')}/{topics.TRANSITIONS}"
        cars = [
            node.create_publisher(UInt8MultiArray, topic, topics.transitions())
            for _ in range(count)
        ]
        words = [
            f"run_dir:={folder}",
            "real_time:=true",
            "validation_interval:=0",
            "max_steps:=1e9",
        ]
        with running([*DRIVER, "trainer", *words]):
            node.spin_until(lambda c=cars: all(car.get_subscription_count() for car in c), 60)
            run_id = read_parameter_file(Path(folder, "config.yaml"))["run_id"]
            started, layout = time.monotonic() + 1, layout_of(Config())
            for first in range(0, len(drive), BATCH):
                for index, car in enumerate(cars):
                    due = started + (first / BATCH + index / count) * BATCH_SECONDS
                    origin = Origin(f"car{index}", first, run_id, layout)
                    message = blob_message(encode_steps(drive[first : first + BATCH], origin))
                    time.sleep(max(0, due - time.monotonic()))
                    car.publish(message)
            seconds = time.monotonic() - started
            time.sleep(0.5)
        run = summary_of(folder)
    rates = (n / seconds for n in (count * len(drive), run["steps"], run["updates"]))
    print("| {} | {:,.0f} | {:,.0f} | {:.0f} | {} |".format(count, *rates, run["transitions_lost"]))
