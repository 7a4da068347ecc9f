"""`dqn-driver evaluate`: greedy drives in the built-in simulator."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from tqdm import tqdm

from dqn_driver.cli.assignments import add_assignments, assignments_of
from dqn_driver.config.loading import read_arguments
from dqn_driver.errors import UserError
from dqn_driver.policy.loading import load_runnable
from dqn_driver.policy.pilot import Pilot
from dqn_driver.reporting.video import Video, filming
from dqn_driver.running.resolving import resolve
from dqn_driver.sim.drives import drive_episodes, make_world
from dqn_driver.sim.simulator import Split
from dqn_driver.task.evaluation import SKILL, score_drives


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("policy", type=Path, help="a policy file, safetensors or ONNX")
    add_assignments(parser)
    parser.add_argument("--episodes", type=int, default=SKILL.episodes, help="default: %(default)s")
    parser.add_argument("--seed", default="0", help="chooses the starts and looks")
    parser.add_argument("--map", help="a road file, or a built-in map's name")
    parser.add_argument("--gym-env", metavar="ID", help="a Gymnasium environment instead")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--video", type=Path, metavar="FILE", help="film it: .mp4, .avi, .gif or .webp"
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    if arguments.episodes < 1:
        raise UserError(f"--episodes must be at least 1, not {arguments.episodes}")
    flags = {"seed": arguments.seed} | ({"map": arguments.map} if arguments.map else {})
    flags |= {"vehicle": "gymnasium", "gym_env": arguments.gym_env} if arguments.gym_env else {}
    policy = load_runnable(arguments.policy)
    config = resolve(asdict(policy.settings) | read_arguments(flags | assignments_of(arguments)))
    simulator, pilot = make_world(config), Pilot(policy.settings, policy.network)
    episodes = tqdm(range(arguments.episodes), unit=" episodes", leave=False, disable=None)
    if arguments.video and config.vector_size:
        raise UserError("this policy sees a vector, so there is nothing to film")
    video = Video(arguments.video, config.period) if arguments.video else None
    drives = drive_episodes(
        simulator,
        filming(pilot, video) if video else pilot,
        Split.EVALUATION,
        config.seed,
        episodes,
    )
    score = score_drives(drives, config)
    if video:
        video.close()
    figures = score.summary() | ({} if arguments.gym_env else {"skill": score.meets(SKILL)})
    if arguments.json:
        print(json.dumps(figures))
    else:
        for name, value in figures.items():
            print(f"{name:16}{round(value, 3) if isinstance(value, float) else value}")
