"""`dqn-driver evaluate`: greedy drives in a simulator, or a comparison with a recording."""

import argparse
import json
from pathlib import Path

from dqn_driver.api import evaluate
from dqn_driver.cli.assignments import add_assignments, assignments_of
from dqn_driver.core.errors import UserError, refuse_if
from dqn_driver.task.evaluation import SKILL


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("policy", type=Path, help="a policy file, safetensors or ONNX")
    add_assignments(parser, "evaluate")
    parser.add_argument("--episodes", type=int, help=f"default: {SKILL.episodes}")
    parser.add_argument("--seed", help="chooses the starts and looks")
    parser.add_argument("--map", help="a road file, or a built-in map's name")
    parser.add_argument("--gym-env", metavar="ID", help="a Gymnasium environment instead")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--video", type=Path, metavar="FILE", help="film it: .mp4, .avi, .gif or .webp"
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    flags = {name: getattr(arguments, name) for name in ("seed", "map", "gym_env")}
    settings = {name: value for name, value in flags.items() if value} | assignments_of(arguments)
    for name in settings.keys() & {"policy", "episodes", "video"}:
        raise UserError(f"`evaluate` takes no {name}:=; see --help")
    if "bag" in settings:
        from dqn_driver.ros.bags.scoring import score_on_bags  # a simulator needs no ROS

        refuse_if(arguments.episodes is not None, "--episodes would do nothing with a bag")
        refuse_if(arguments.video, "to film a policy on a bag, use `replay` with video:=")
        figures = score_on_bags(arguments.policy, settings)
    else:
        episodes = SKILL.episodes if arguments.episodes is None else arguments.episodes
        figures = evaluate(arguments.policy, episodes, arguments.video, **settings)
    if arguments.json:
        print(json.dumps(figures))
    else:
        for name, value in figures.items():
            print(f"{name:16}{round(value, 3) if isinstance(value, float) else value}")
