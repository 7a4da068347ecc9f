"""The graph of nodes as plain data. The launch files and `dqn-driver` both start this."""

import re
import secrets
import signal
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from dqn_driver.core.errors import UserError, refuse_if
from dqn_driver.core.parameter_files import parameter_file_text
from dqn_driver.ros.launching.dds import THIS_HOST_ONLY, room_in_cyclone, room_in_fast_dds
from dqn_driver.ros.launching.process import REFUSED
from dqn_driver.ros.launching.session import MAY_ARM, RELEASED, Session
from dqn_driver.training.config import Config, vehicle_of

RESTARTS_A_MINUTE = 10


@dataclass(frozen=True)
class NodeSpec:
    role: str
    overrides: Mapping[str, object] = field(default_factory=dict)
    ends_run: bool = False
    restarts: bool = False
    optional: bool = False  # the run goes on without it
    car: str = ""  # one of several, each in a namespace of its own

    @property
    def executable(self) -> str:
        return f"{self.role}_node"


@dataclass
class Graph:
    config: Config
    nodes: list[NodeSpec]
    shared: bool = False  # its trainer, or its actors, are in another launch
    session: Session = field(default_factory=Session.begin)
    restarts: list[float] = field(default_factory=list)

    def __post_init__(self) -> None:
        config = self.config
        self.isolated = vehicle_of(config).is_own or config.offline
        self._has_several_cars = has_several_cars(config, self.shared)
        name = config.namespace.strip("/")
        if self.shared:
            name = shared_namespace(name)
        elif self.isolated:
            name = f"dqn_sim/{name or 'run_' + secrets.token_hex(4)}"
        self.namespace = _checked(name)
        if config.network and not self.shared:
            raise UserError("network:=true is for the `trainer` and `actor` launches")
        for car in {node.car for node in self.nodes}:
            for permit in (MAY_ARM, RELEASED):
                granted = replace(self.session, car=car).set_permit(permit, True)
                refuse_if(not granted, f"cannot write in {self.session.folder}; is the disk full?")

    def namespace_of(self, node: NodeSpec) -> str | None:
        if node.car and vehicle_of(self.config).is_real:  # where its topics and its driver are
            return _checked(self.config.namespace) or None
        return (f"{self.namespace}/{node.car}" if node.car else self.namespace) or None

    def environment(self, node: NodeSpec) -> dict[str, str]:
        """Only steps and weights ever cross the network, so only their two nodes may use it."""
        reaches_out = self.config.network and node.role in ("trainer", "episode")
        stays_here = (self.isolated or self.shared) and not reaches_out
        session = replace(self.session, car=node.car)
        local = THIS_HOST_ONLY | (
            room_in_fast_dds(session.folder) if self._has_several_cars else {}
        )
        return session.environment() | room_in_cyclone() | (local if stays_here else {})

    def parameter_file(self, node: NodeSpec) -> str:
        path = self.session.folder / f"{node.car}.{node.role}.yaml"
        trainer = {"trainer_namespace": self.namespace if self._has_several_cars else ""}
        path.write_text(parameter_file_text({**vars(self.config), **node.overrides, **trainer}))
        return str(path)

    def should_restart(self, node: NodeSpec, status: int) -> bool:
        """Asked when a node has exited. One that keeps dying fails the run instead."""
        now = time.monotonic()
        self.restarts = [at for at in self.restarts if now - at < 60]
        # A refusal, or a trainer that ends by itself, has a reason, which a restart would not mend.
        gave_up = status == REFUSED or (node.ends_run and status >= 0)
        if not node.restarts or gave_up or len(self.restarts) >= RESTARTS_A_MINUTE:
            return False
        self.restarts.append(now)
        return True

    def failure(self, node: NodeSpec, status: int) -> str | None:
        """Why a node's exit fails the run; None if the run is simply over."""
        cause = replace(self.session, car=node.car).take_note(node.role)
        if status == 0 and node.ends_run and not cause:
            return None
        if status < 0:
            cause = f"it was killed by {signal.Signals(-status).name}"
        whose = f" of {node.car}" if node.car else ""
        return f"the {node.role} node{whose} stopped: {cause or f'it exited with status {status}'}"


def has_several_cars(config: Config, shared: bool) -> bool:
    """If so, each has a namespace of its own, and reaches the trainer through its episode node."""
    return shared or config.actors > 1


def shared_namespace(name: str) -> str:
    """Where a trainer and its actors meet."""
    return _checked(f"dqn_fleet/{name.strip('/') or 'default'}")


def _checked(name: str) -> str:
    name = name.strip("/")
    if not re.fullmatch(r"([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", name, re.ASCII):
        raise UserError(f"namespace {name!r} is not a valid ROS name")
    return f"/{name}" if name else ""
