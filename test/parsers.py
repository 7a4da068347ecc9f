"""Each parser that this package has, with a valid input to damage."""

from pathlib import Path

import numpy as np

from dqn_driver.config import Config
from dqn_driver.config.loading import read_parameter_file
from dqn_driver.learning.roster import Roster
from dqn_driver.policy.cookbook import read_cookbook_checkpoint
from dqn_driver.policy.loading import load_runnable
from dqn_driver.policy.weights import decode_weights
from dqn_driver.running.announcement import Announcement
from dqn_driver.running.resolving import resolve
from dqn_driver.task.road_files import read_road_file

V1 = Path(__file__).parent / "fixtures/v1"
RUN = Config(**read_parameter_file(V1 / "run/config.yaml"))


def read_roads(path):
    assert np.isfinite(read_road_file(path, Config()).segments).all()


PARSERS = {
    "config": (
        lambda path: resolve(read_parameter_file(path)),
        b"/**:\n  ros__parameters:\n    gamma: 0.9\n    cells: [3, 4]\n    map: 'circuit:2'\n",
    ),
    "segments": (read_roads, b"0,0\t100,0\n100,0\t100,80.5\n# north\n100,80.5\t0,80.5\n"),
    "centre line": (read_roads, b"x_m;y_m;right;left\r\n0;0;3;3\r\n9;0;3;3\r\n9,5;9;3;2\r\n"),
    "policy": (load_runnable, (V1 / "run/policy.safetensors").read_bytes()),
    "trees": (load_runnable, (V1 / "fqi.safetensors").read_bytes()),
    "weights": (
        lambda path: decode_weights(path.read_bytes(), RUN),
        (V1 / "run/policy.safetensors").read_bytes(),
    ),
    "steps": (
        lambda path: Roster(RUN).admit(path.read_bytes()),
        (V1 / "steps.safetensors").read_bytes(),
    ),
    "announcement": (
        lambda path: Announcement.decode(path.read_text("latin-1")),
        Announcement.of(RUN).encode().encode(),
    ),
    "cookbook": (read_cookbook_checkpoint, b'{"model": {"action_model": [[1.5], [[2, 3]]]}}'),
}
