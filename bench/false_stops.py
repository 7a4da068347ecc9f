"""How often a real vehicle's checks of the picture would stop a policy in its own world.

It also turns every tenth picture upside down, to see that they still catch that.
"""

import argparse
from collections import Counter
from contextlib import closing
from pathlib import Path

from dqn_driver.policy.file import Policy
from dqn_driver.policy.pilot import Pilot
from dqn_driver.policy.scene import flaw_in
from dqn_driver.task.gate import UNFAMILIAR_FRAMES, SafetySettings
from dqn_driver.training.config import vehicle_of
from dqn_driver.training.evaluation import evaluation_config
from dqn_driver.vehicles.world import Split

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("policy", type=Path)
parser.add_argument("settings", nargs="*", metavar="name:=value", help="as for `evaluate`")
parser.add_argument("--episodes", type=int, default=100)
arguments = parser.parse_args()

policy, least = Policy.load(arguments.policy), SafetySettings.min_familiarity
config = evaluation_config(arguments.policy, dict(w.split(":=") for w in arguments.settings))
pilot, vehicle, counts = Pilot(config, policy.network()), vehicle_of(config), Counter()
marks = []


def is_strange(image):
    return policy.scene.familiarity(pilot.observation.view(image)) < least


def drive(scene):
    action = pilot(scene)
    marks.append(
        "!" * UNFAMILIAR_FRAMES if flaw_in(pilot.seen) else "!" if is_strange(pilot.seen) else "."
    )
    if scene.outcome.step % 10 == 0:
        counts.update(turned=1, caught=is_strange(pilot.seen[::-1, ::-1].copy()))
    return action


with closing(vehicle.world()) as world:
    for episode in world.drives(
        drive, vehicle.reward(), Split.EVALUATION, range(arguments.episodes)
    ):
        is_stopped = "!" * UNFAMILIAR_FRAMES in "".join(marks)
        counts.update(
            completed=episode.completed, stopped=is_stopped, false=is_stopped and episode.completed
        )
        marks.clear()
print(
    f"{counts['completed']} of {arguments.episodes} episodes completed. {counts['stopped']} would "
    f"have been stopped, {counts['false']} of them needlessly. Upside down, "
    f"{counts['caught'] / counts['turned']:.1%} of pictures are unfamiliar."
)
