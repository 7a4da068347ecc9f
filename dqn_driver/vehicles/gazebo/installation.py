"""Finding a Gazebo with Python bindings, and the environment that it runs in."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from dqn_driver.core.errors import UserError

PREFIX_VARIABLE = "DQN_DRIVER_GAZEBO"
SERVER = Path(__file__).with_name("server.py")
# These would put our own Python's or ROS's libraries before a conda prefix's.
_FOREIGN = ("PYTHON", "LD_LIBRARY_PATH", "QT_PLUGIN", "QT_QPA_PLATFORM_", "QML", "GZ_CONFIG_PATH")
_ACTIVATE = 'for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$script"; done'


class Installation(NamedTuple):
    server: list[str]  # the command that runs server.py
    environment: dict[str, str]


def find_gazebo() -> Installation:
    """Looks for the bindings without loading them."""
    if prefix := os.environ.get(PREFIX_VARIABLE):
        if found := _installation(Path(prefix).expanduser().absolute() / "bin/python3"):
            return found
        raise UserError(
            f"{PREFIX_VARIABLE} is {prefix}, which holds no Gazebo with the Python modules "
            "gz.sim and gz.math; correct it, or unset it and run `make gazebo`"
        )
    folders = [Path(sys.prefix) / "gazebo/bin"]
    folders += [Path(found).parent for found in map(shutil.which, ("gz", "python3")) if found]
    for folder in dict.fromkeys([*folders, Path("/usr/bin")]):
        if found := _installation(folder / "python3"):
            return found
    raise UserError(
        "found no Gazebo with Python bindings (Harmonic or later); "
        f"run `make gazebo`, or set {PREFIX_VARIABLE} to the prefix of one"
    )


def _installation(python: Path) -> Installation | None:
    server, environment = [str(python), str(SERVER)], dict(os.environ)
    prefix = python.parent.parent
    is_conda = (prefix / "conda-meta").is_dir()
    if is_conda:
        environment = {k: v for k, v in environment.items() if not k.startswith(_FOREIGN)}
        environment |= {
            "CONDA_PREFIX": str(prefix),
            "PATH": os.pathsep.join([str(python.parent), os.environ.get("PATH", os.defpath)]),
            "PYTHONNOUSERSITE": "1",
        }
    try:
        subprocess.run([*server, "--probe"], env=environment, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    if is_conda:
        server = ["bash", "-c", f'{_ACTIVATE}; exec "$@"', "gazebo", *server]
    return Installation(server, environment)
