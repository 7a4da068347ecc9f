"""The graph of nodes as plain data. The launch files and `dqn-driver` both start this."""

import os
import re
import secrets
import signal
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from dqn_driver.config import Config
from dqn_driver.config.loading import parameter_file_text
from dqn_driver.config.run import VEHICLE_TOPICS
from dqn_driver.errors import UserError
from dqn_driver.running.session import Session

RESTARTS_A_MINUTE = 10
THIS_HOST_ONLY = (
    {"ROS_LOCALHOST_ONLY": "1"}
    if os.environ.get("ROS_DISTRO") == "humble"
    else {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}
)


@dataclass(frozen=True)
class NodeSpec:
    role: str
    overrides: Mapping[str, object] = field(default_factory=dict)
    ends_run: bool = False
    restarts: bool = False
    optional: bool = False  # the run goes on without it

    @property
    def executable(self) -> str:
        return f"{self.role}_node"


@dataclass
class Graph:
    config: Config
    nodes: list[NodeSpec]
    session: Session = field(default_factory=Session.begin)

    restarts: list[float] = field(default_factory=list)

    def __post_init__(self) -> None:
        config = self.config
        self.isolated = config.vehicle == "sim" or config.lockstep or config.offline
        name = config.namespace.strip("/")
        if self.isolated:
            name = f"dqn_sim/{name or 'run_' + secrets.token_hex(4)}"
        if not re.fullmatch(r"([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", name, re.ASCII):
            raise UserError(f"namespace {config.namespace!r} is not a valid ROS name")
        self.namespace = f"/{name}" if name else None
        for topic in VEHICLE_TOPICS:
            if (
                self.isolated
                and not config.bag
                and getattr(config, topic) != getattr(Config, topic)
            ):
                raise UserError(
                    f"{topic} is for another vehicle, and the built-in simulator keeps to its "
                    "own namespace; add vehicle:="
                )

    def environment(self) -> dict[str, str]:
        return self.session.environment() | (THIS_HOST_ONLY if self.isolated else {})

    def parameter_file(self, node: NodeSpec) -> str:
        path = self.session.folder / f"{node.role}.yaml"
        path.write_text(parameter_file_text({**asdict(self.config), **node.overrides}))
        return str(path)

    def should_restart(self, node: NodeSpec) -> bool:
        """Asked when a node has exited. One that keeps dying fails the run instead."""
        now = time.monotonic()
        self.restarts = [at for at in self.restarts if now - at < 60]
        if not node.restarts or len(self.restarts) >= RESTARTS_A_MINUTE:
            return False
        self.restarts.append(now)
        return True

    def failure(self, node: NodeSpec, status: int) -> str | None:
        """Why a node's exit fails the run; None if the run is simply over."""
        cause = self.session.take_note(node.role)
        if status == 0 and node.ends_run and not cause:
            return None
        if status < 0:
            cause = f"it was killed by {signal.Signals(-status).name}"
        return f"the {node.role} node stopped: {cause or f'it exited with status {status}'}"
