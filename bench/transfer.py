"""Evaluates a policy where it did not train. Map seeds from 100 up were never used in tuning."""

import sys

from common import evaluate

MOVED = ["sim_camera_left:=0.1", "sim_camera_pitch:=3"]
CONDITIONS = {
    "the default town": [],
    "an unseen town": ["map:=neighborhood:100"],
    "an unseen circuit": ["map:=circuit:100"],
    "dusk": ["sim_light:=dusk"],
    "camera moved 10 cm and 3 degrees": MOVED,
    "200 ms of delay": ["sim_delay:=0.2"],
}

for name, settings in CONDITIONS.items():
    score = evaluate(sys.argv[1], *sys.argv[2:], *settings)
    print(f"| {name} | {score['completion']:.2f} | {score['mean_reward']:.2f} |", flush=True)
