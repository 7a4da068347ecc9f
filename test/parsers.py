"""Each parser that this package has, with a valid input to damage."""

import io
from pathlib import Path

import numpy as np
from samples import circle_route

from dqn_driver.policy.cookbook import read_cookbook_checkpoint
from dqn_driver.policy.file import Policy
from dqn_driver.policy.weights import decode_weights
from dqn_driver.task.road_files import read_road_file
from dqn_driver.training.actors import ActorRegistry
from dqn_driver.training.announcement import Announcement
from dqn_driver.training.config import Config
from dqn_driver.training.config_files import read_config
from dqn_driver.training.request import Request

V1 = Path(__file__).parent / "fixtures/v1"
RUN = Config(read_config(V1 / "run/config.yaml")[0])


def saved(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def read_roads(path):
    assert np.isfinite(read_road_file(path, Config()).segments).all()


PARSERS = {
    "config": (
        lambda path: Request("drive", {"config": path}).config(),
        b"/**:\n  ros__parameters:\n    gamma: 0.9\n    cells: [3, 4]\n    map: 'circuit:2'\n",
    ),
    "segments": (read_roads, b"0,0\t100,0\n100,0\t100,80.5\n# north\n100,80.5\t0,80.5\n"),
    "centre line": (read_roads, b"x_m;y_m;right;left\r\n0;0;3;3\r\n9;0;3;3\r\n9,5;9;3;2\r\n"),
    "route": (read_roads, saved(circle_route())),
    "policy": (Policy.load, (V1 / "run/policy.safetensors").read_bytes()),
    "trees": (Policy.load, (V1 / "fqi.safetensors").read_bytes()),
    "weights": (
        lambda path: decode_weights(path.read_bytes(), RUN, RUN.run_id),
        (V1 / "run/policy.safetensors").read_bytes(),
    ),
    "steps": (
        lambda path: ActorRegistry(RUN).admit(path.read_bytes()),
        (V1 / "steps.safetensors").read_bytes(),
    ),
    "announcement": (
        lambda path: Announcement.decode(path.read_text("latin-1")),
        Announcement.of(RUN).encode().encode(),
    ),
    "cookbook": (read_cookbook_checkpoint, b'{"model": {"action_model": [[1.5], [[2, 3]]]}}'),
}
