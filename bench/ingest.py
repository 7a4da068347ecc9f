"""One trainer fed by many pretend 10 Hz actors, which send the real messages from one process."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from common import DRIVER, running, summary_of
from std_msgs.msg import UInt8MultiArray

import dqn_driver
from dqn_driver.agents.steps import Origin, encode_steps, layout_of, step_dtype
from dqn_driver.ros import topics
from dqn_driver.ros.launching.graph import shared_namespace
from dqn_driver.ros.messages import blob_message
from dqn_driver.ros.tool_node import tool_node
from dqn_driver.task.clocks import RealTime
from dqn_driver.training.checkpoint import load_checkpoint
from dqn_driver.training.config import Config
from dqn_driver.training.config_files import read_config
from dqn_driver.training.run_directory import RunDirectory

SECONDS, BATCH = 20, round(RealTime.batch_seconds / Config.period)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("counts", type=int, nargs="*", default=[100, 300, 600])
with tempfile.TemporaryDirectory() as folder:
    dqn_driver.train(run_dir=folder, max_steps=SECONDS * 10, validation_interval=0)
    _, stored = load_checkpoint(RunDirectory(folder).checkpoint)
drive = np.zeros(SECONDS * 10, step_dtype(Config()))
for name in drive.dtype.names:
    drive[name] = stored[f"replay/{name}"]

for count in parser.parse_args().counts:
    with tempfile.TemporaryDirectory() as folder, tool_node(this_host_only=True) as node:
        topic = f"{shared_namespace('')}/{topics.TRANSITIONS}"
        cars = [
            node.create_publisher(UInt8MultiArray, topic, topics.Qos.transitions)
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
            run_id = read_config(Path(folder, "config.yaml"))[0]["run_id"]
            started, layout = time.monotonic() + 1, layout_of(Config())
            for first in range(0, len(drive), BATCH):
                for index, car in enumerate(cars):
                    due = started + (first / BATCH + index / count) * RealTime.batch_seconds
                    origin = Origin(f"car{index}", first, run_id, layout)
                    message = blob_message(encode_steps(drive[first : first + BATCH], origin))
                    time.sleep(max(0, due - time.monotonic()))
                    car.publish(message)
            seconds = time.monotonic() - started
            time.sleep(0.5)
        run = summary_of(folder)
    rates = (n / seconds for n in (count * len(drive), run["steps"], run["updates"]))
    print("| {} | {:,.0f} | {:,.0f} | {:.0f} | {} |".format(count, *rates, run["transitions_lost"]))
