"""Starting a graph as child processes, for machines without `ros2 launch`."""

import os
import signal
import subprocess
import sys
import time

from dqn_driver.core.errors import UserError, say
from dqn_driver.ros.launching.graph import Graph, NodeSpec
from dqn_driver.ros.launching.process import STOP_SECONDS, StopSignal

POLL_SECONDS = 0.02


def supervise(graph: Graph) -> int:
    """Runs the graph to its end, and returns the exit status."""
    stop = StopSignal()
    running: list[tuple[NodeSpec, subprocess.Popen[bytes]]] = []
    try:
        running += [(node, _start(graph, node)) for node in graph.nodes]
        while True:
            time.sleep(POLL_SECONDS)
            if stop.received:
                return 128 + stop.received
            for index, (node, process) in enumerate(running):
                if (status := process.poll()) is None or stop.received:
                    continue
                if not (failure := graph.failure(node, status)):
                    return 0
                if node.optional:
                    say(f"Going on, although {failure}")
                    del running[index]
                    break
                if not graph.should_restart(node, status):
                    raise UserError(failure)
                running[index] = (node, _start(graph, node))
                say(f"Restarting: {failure}")
    finally:
        _stop([process for _, process in running])


def _start(graph: Graph, node: NodeSpec) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "dqn_driver.ros.nodes", node.executable]
    command += ["--ros-args", "--params-file", graph.parameter_file(node)]
    if namespace := graph.namespace_of(node):
        command += ["-r", f"__ns:={namespace}"]
    return subprocess.Popen(
        command, env=os.environ | graph.environment(node), stdin=subprocess.DEVNULL
    )


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
        process.send_signal(signal.SIGCONT)
    deadline = time.monotonic() + STOP_SECONDS
    for process in processes:
        try:
            process.wait(max(0.0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
