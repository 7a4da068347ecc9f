"""A trainer and real-time actors in network namespaces, with 2 % loss and a partition.

It needs root, iproute2 and iptables.
"""

import os
import re
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from common import DRIVER, evaluate, running, summary_of

HOSTS = [f"dqn{os.getpid()}_{index}" for index in range(3)]
TRAINER, *ACTORS = HOSTS
PARTITION_AFTER, PARTITION_SECONDS = 40, 30


def on(host: str, command: str) -> None:
    subprocess.run(["ip", "netns", "exec", host, *command.split()], check=True)


def wire(stack: ExitStack) -> None:
    for host in HOSTS:
        subprocess.run(["ip", "netns", "add", host], check=True)
        stack.callback(subprocess.run, ["ip", "netns", "del", host])
        on(host, "ip link set lo up")
    on(TRAINER, "ip link add lan type bridge mcast_snooping 0")
    for index, host in enumerate(ACTORS):
        on(TRAINER, f"ip link add port{index} type veth peer name lan netns {host}")
        on(TRAINER, f"ip link set port{index} master lan up")
    for index, host in enumerate(HOSTS, 1):
        on(host, f"ip address add 10.77.0.{index}/24 dev lan")
        on(host, "ip link set lan up")
        on(host, "ip route add 224.0.0.0/4 dev lan")
        on(host, "iptables -A INPUT -i lan -m statistic --mode random --probability 0.02 -j DROP")


def launch(host: str, *words: str) -> list[str]:
    """Each host has its own shared memory, or Fast DDS would go round the network."""
    private = 'mount -t tmpfs none /dev/shm && exec "$@"'
    return [
        "ip",
        "netns",
        "exec",
        host,
        "sh",
        "-c",
        private,
        "sh",
        *DRIVER,
        *words,
        "network:=true",
    ]


def received_megabytes() -> float:
    counter = ["ip", "netns", "exec", TRAINER, "cat", "/sys/class/net/lan/statistics/rx_bytes"]
    return int(subprocess.check_output(counter)) / 1e6


os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"
with ExitStack() as stack:
    folder, log = stack.enter_context(tempfile.TemporaryDirectory()), tempfile.TemporaryFile("w+")  # noqa: SIM115
    wire(stack)
    commands = [launch(TRAINER, "trainer", f"run_dir:={folder}", "real_time:=true", "seed:=10")]
    commands += [launch(host, "actor", "actors:=2") for host in ACTORS]
    processes = stack.enter_context(running(*commands, stderr=log))
    time.sleep(PARTITION_AFTER)
    for action in "ID":
        for rule in ("INPUT -i", "OUTPUT -o"):
            on(TRAINER, f"iptables -{action} {rule} lan -j DROP")
        time.sleep(PARTITION_SECONDS * (action == "I"))
    print("statuses", [process.wait(1200 if i == 0 else 30) for i, process in enumerate(processes)])
    run = summary_of(folder)
    log.seek(0)
    sent = {name: int(n) for name, n in re.findall(r"Actor (\w+) sent (\d+)", log.read())}
    print({n: run[n] for n in ("skill_reached", "wall_seconds", "steps", "transitions_lost")})
    print("numbered, by the trainer:", run["steps_sent"], "and by the actors:", sent)
    print(f"{received_megabytes() * 1000 / run['steps']:.1f} kB came in for each step")
    print(evaluate(Path(folder, "policy.safetensors")))
