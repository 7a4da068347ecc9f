"""Drawing a road map with Matplotlib, and saving a figure."""

from pathlib import Path

import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from dqn_driver.core.errors import UserError
from dqn_driver.core.files import refuse_existing, replacing
from dqn_driver.task.roads import RoadMap


def draw_map(axes: Axes, roads: RoadMap) -> None:
    points = [shapely.get_coordinates(road) for road in roads.roads]
    lines = LineCollection(points, colors="#d0d0d0", linewidths=7, capstyle="round")
    lines.set_rasterized(len(roads.segments) > 2000)
    axes.add_collection(lines)
    axes.autoscale()
    axes.set(aspect="equal", xlabel="x (m)", ylabel="y, to the left of x (m)")


def save_figure(figure: Figure, path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UserError(f"{path} must end in .png, .svg or .pdf")
    refuse_existing(path)
    with replacing(path) as scratch:
        figure.savefig(scratch)
