"""`dqn-driver COMMAND`. Each command is imported only when it is run."""

import argparse
import importlib
import sys
from pathlib import Path

from dqn_driver import __version__
from dqn_driver.core.errors import UserError
from dqn_driver.ros.launching.process import tune_process

# Each command's module, and what it does.
COMMANDS = {
    "train": ("graphs", "Train a policy; takes name:=value arguments."),
    "trainer": ("graphs", "Train from actors that start elsewhere; takes name:=value arguments."),
    "actor": ("graphs", "Drive a car for such a trainer; takes name:=value arguments."),
    "drive": ("graphs", "Drive with a trained policy; takes name:=value arguments."),
    "replay": ("graphs", "Replay a bag through a policy; takes name:=value arguments."),
    "report": ("report", "Write an HTML page about one run, or comparing several."),
    "export": ("export", "Write a policy as ONNX, and check it against torch."),
    "evaluate": ("evaluate", "Score a policy on episodes that training never saw, or on a bag."),
    "doctor": ("doctor", "Check a live set-up, and say how to mend it."),
    "roads": ("roads", "Check, plot or record a map."),
    "import": ("import_cookbook", "Convert the AirSim cookbook's checkpoint to a policy file."),
    "stand-in": ("stand_in", "Play AirSim's bridge and RPC server, to rehearse against."),
}


def main() -> int:
    tune_process()
    # `ros2 run dqn_driver evaluate` reaches this under the command's own name.
    name = Path(sys.argv[0]).name
    words = [name, *sys.argv[1:]] if name in COMMANDS else sys.argv[1:]
    parser = argparse.ArgumentParser(
        "dqn-driver", description="Teach a car to drive from its camera."
    )
    parser.add_argument("--version", action="version", version=f"dqn-driver {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for command, (_, description) in COMMANDS.items():
        commands.add_parser(command, help=description, description=description)
    try:
        if words and words[0] in COMMANDS:
            module = importlib.import_module(f"dqn_driver.cli.{COMMANDS[words[0]][0]}")
            module.configure(commands.choices[words[0]])
        arguments, extra = parser.parse_known_args(words)
        # argparse fills a list of positionals only once, and these may follow a flag.
        if extra and (not hasattr(arguments, "assignments") or any(":=" not in w for w in extra)):
            parser.error(f"unrecognised arguments: {' '.join(extra)}")
        getattr(arguments, "assignments", []).extend(extra)
        return int(arguments.run(arguments) or 0)
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        print(f"error: {error}; see the README on installing", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
