"""Starting a graph with `ros2 launch`."""

import sys
from pathlib import Path
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, LogInfo, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from dqn_driver.core.errors import UserError
from dqn_driver.ros.launching.graph import Graph, NodeSpec
from dqn_driver.ros.launching.plans import plan
from dqn_driver.ros.launching.process import STOP_SECONDS
from dqn_driver.training.commands import USAGES
from dqn_driver.training.config import FIELDS, INTERNAL
from dqn_driver.training.reference import describe


def launch_description(kind: str) -> LaunchDescription:
    # An empty argument is one that was not given, so the config file still has its say.
    declared = [
        DeclareLaunchArgument(name, default_value="", description=describe(FIELDS[name]))
        for name in USAGES[kind].everyday.split()
    ]
    # The group keeps these empty defaults out of a launch file that includes this one.
    return LaunchDescription(
        [GroupAction([*declared, OpaqueFunction(function=_start, args=[kind])])]
    )


def _start(context: LaunchContext, kind: str) -> list[Node]:
    names = FIELDS.keys() - INTERNAL - USAGES[kind].ignores
    # In a larger launch, those that we cannot use are some other file's. Alone, they are mistakes.
    if any(Path(word).name == f"{kind}.launch.py" for word in sys.argv):
        names |= {word.partition(":=")[0] for word in context.argv if ":=" in word}
    given = context.launch_configurations
    arguments = {name: given[name] for name in sorted(names) if given.get(name)}
    graph = plan(kind, arguments, under=given.get("ros_namespace", ""))
    return [_action(graph, node) for node in graph.nodes]


def _action(graph: Graph, node: NodeSpec) -> Node:
    def on_exit(event: Any, context: LaunchContext) -> list[Any]:
        if context.is_shutdown:
            return []
        if not (failure := graph.failure(node, event.returncode)):
            return [Shutdown(reason="the run is over")]
        if node.optional:
            return [LogInfo(msg=f"Going on, although {failure}")]
        if graph.should_restart(node, event.returncode):
            return [LogInfo(msg=f"Restarting: {failure}")]
        # Only an exception makes `ros2 launch` exit with a non-zero status.
        raise UserError(failure)

    return Node(
        package="dqn_driver",
        executable=node.executable,
        namespace=graph.namespace_of(node),
        parameters=[graph.parameter_file(node)],
        additional_env=graph.environment(node),
        output="screen",
        sigterm_timeout=str(STOP_SECONDS),
        on_exit=on_exit,
        respawn=node.restarts,
    )
