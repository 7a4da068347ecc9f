"""`dqn-driver roads`: check, plot or record a map."""

import argparse
from collections import Counter
from pathlib import Path

from dqn_driver.cli.assignments import add_assignments, assignments_of
from dqn_driver.core.errors import refuse_if
from dqn_driver.core.files import refuse_existing
from dqn_driver.task.maps import load_map
from dqn_driver.task.roads import RoadMap
from dqn_driver.training.request import Request

NARROW_METRES = 4.0


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("map", help="a road file, or a built-in map's name")
    add_assignments(parser)
    parser.add_argument("--plot", type=Path, metavar="PICTURE", help="draw it, as PNG, SVG or PDF")
    parser.add_argument(
        "--record", action="store_true", help="first write the file from odometry, while you drive"
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    request = Request("road_recording" if arguments.record else "roads", assignments_of(arguments))
    refuse_if("map" in request.given, "`roads` takes its map as the first argument")
    if arguments.plot:
        refuse_existing(arguments.plot)
    if arguments.record:
        from dqn_driver.ros.tools.road_recorder import record_road

        record_road(Path(arguments.map), request)
    request.given["map"] = arguments.map
    roads = load_map(request.config())
    print("\n".join(_describe(roads)))
    if arguments.plot:
        _plot(roads, arguments.plot)


def _describe(roads: RoadMap) -> list[str]:
    low, high = roads.segments.min(axis=(0, 1)), roads.segments.max(axis=(0, 1))
    arms = Counter(road.coords[end] for road in roads.roads for end in (0, -1))
    dead_ends = [end for end, count in arms.items() if count == 1]
    lines = [
        f"{len(roads.segments)} segments, {roads.length:.1f} m of road, "
        f"{sum(count > 2 for count in arms.values())} junctions",
        f"x from {low[0]:.2f} to {high[0]:.2f} m, y from {low[1]:.2f} to {high[1]:.2f} m (y "
        "is to the left of x)",
        f"the origin, where AirSim's car spawns, is {roads.distance(0, 0):.1f} m from a road",
    ]
    if roads.reading:
        lines.insert(0, roads.reading)
    if dead_ends:
        x, y = dead_ends[0]
        lines.append(
            f"warning: {len(dead_ends)} dead ends, where episodes must fail; one is at "
            f"({x:.1f}, {y:.1f})"
        )
    if (width := roads.width) < NARROW_METRES:
        lines.append(
            f"warning: roads are {width:.1f} m wide; choose a small car:=, or for a "
            f"full-size one try map_scale:={8 / width:.1f}"
        )
    return lines


def _plot(roads: RoadMap, path: Path) -> None:
    from matplotlib.figure import Figure

    from dqn_driver.training.reporting.map_plot import draw_map, save_figure

    figure = Figure(figsize=(8, 8), layout="constrained")
    axes = figure.subplots()
    draw_map(axes, roads)
    axes.plot(0, 0, "r+", markersize=14, label="origin")
    axes.legend()
    save_figure(figure, path)
    print(f"Wrote {path}")
