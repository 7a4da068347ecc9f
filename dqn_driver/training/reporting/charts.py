"""The report's figures."""

from collections.abc import Sequence

import numpy as np
import shapely
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from dqn_driver.task.actions import ActionTable
from dqn_driver.task.decision import Decision
from dqn_driver.task.markings import dashes_of, edges_of, surface_of
from dqn_driver.task.roads import RoadMap, xy
from dqn_driver.task.things import footprints
from dqn_driver.task.turns import Turn
from dqn_driver.training.checkpoint import checkpoint_arrays
from dqn_driver.training.config import Config
from dqn_driver.training.evaluation import Moment
from dqn_driver.training.reporting.map_plot import draw_map
from dqn_driver.training.reporting.runs import StoredRun

EPISODE_CURVES = {
    "return": "Return per training episode",
    "loss": "Loss",
    "mean_q": "Mean Q",
    "epsilon": "Epsilon",
}
VALIDATION_CURVES = {
    "completion": "Validation: share completed",
    "mean_reward": "Validation: reward per step",
    "lane_keeping": "Validation: share in lane",
    "turns_taken": "Validation: turns taken",
    "stopped_short": "Validation: stops at blocks",
    "unaided_seconds": "Seconds between takeovers",
}
MOST_POINTS = 300
TRAJECTORY_STEPS = 30_000


def learning_curves(runs: Sequence[StoredRun]) -> Figure:
    figure = Figure(figsize=(11, 5.5))
    figure.subplots_adjust(0.05, 0.15, 0.98, 0.94, 0.22, 0.45)
    titles = {
        name: title
        for name, title in (VALIDATION_CURVES | EPISODE_CURVES).items()
        if name in EPISODE_CURVES or any(_curve(run, name)[0] for run in runs)
    }
    for place, (name, title) in enumerate(titles.items(), 1):
        axes = figure.add_subplot(2, (len(titles) + 1) // 2, place)
        lines = [axes.plot(*_curve(run, name), ".-", markersize=4, linewidth=1)[0] for run in runs]
        axes.set(title=title, xlabel="steps")
        axes.grid(alpha=0.3)
    legend = figure.legend(
        lines, [f" {run.name}" for run in runs], loc="lower center", ncols=5, frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def _curve(run: StoredRun, name: str) -> tuple[Sequence[float], Sequence[float]]:
    if name in VALIDATION_CURVES:
        validations = [v for v in run.summary.get("validations", []) if name in v]
        return [v["steps"] for v in validations], [v[name] for v in validations]
    count = min(MOST_POINTS, len(run.endings))
    steps, values = (
        [part.mean() for part in np.array_split(run.episodes[n], count)] if count else []
        for n in ("steps", name)
    )
    return steps, values


def trajectories(run: StoredRun, roads: RoadMap) -> Figure:
    figure = Figure(figsize=(6, 6))
    figure.subplots_adjust(0.13, 0.14, 0.97, 0.98)
    axes = figure.subplots()
    draw_map(axes, roads)
    if run.directory.checkpoint.exists():
        names = [f"replay/{name}" for name in ("x", "y", "step")]
        x, y, step = (
            a[-TRAJECTORY_STEPS:] for a in checkpoint_arrays(run.directory.checkpoint, names)
        )
        breaks = np.flatnonzero(np.diff(step) != 1) + 1
        axes.plot(
            np.insert(x, breaks, np.nan),
            np.insert(y, breaks, np.nan),
            linewidth=0.6,
            label="driven",
        )
    styles = {"collision": "rx", "off_road": "m.", "stalled": "k+"}
    for ending, style in (styles | ({"wrong_turn": "g^"} if run.config.turns else {})).items():
        ended = run.endings == ending
        axes.plot(
            run.episodes["x"][ended],
            run.episodes["y"][ended],
            style,
            label=f"{ending} ({ended.sum()})",
        )
    figure.legend(loc="lower center", ncols=4, frameon=False, fontsize="small")
    return figure


def one_drive(config: Config, roads: RoadMap, moments: Sequence[Moment]) -> Figure:
    """From above, with the obstacles that were in sight, the lanes and the commanded turns."""
    figure = Figure(figsize=(6, 6), layout="constrained")
    things = np.unique(np.concatenate([moment.things for moment in moments]))
    axes = figure.subplots()
    x, y, told = np.array([(o.x, o.y, o.turn) for o, *_ in moments]).T
    reach = max(np.ptp(x), np.ptp(y)) / 2 + 2 * roads.width
    middle = shapely.Point((x.min() + x.max()) / 2, (y.min() + y.max()) / 2)
    near = roads.tree.query(middle, "dwithin", 2 * reach)
    surface = surface_of(RoadMap(roads.segments[near], roads.widths[near]))
    axes.add_collection(LineCollection(list(edges_of(surface)), colors="#999"))
    if config.lane_side:
        axes.add_collection(LineCollection(list(dashes_of(roads)), colors="#999", linewidths=0.6))
    axes.add_collection(PolyCollection(list(xy(footprints(things))), color="#c33"))
    axes.plot(x, y, linewidth=1, label="driven")
    axes.plot(x[0], y[0], "ko", label="start")
    for turn, style in {Turn.LEFT: "g.", Turn.RIGHT: "m."}.items() if config.turns else ():
        axes.plot(x[told == turn], y[told == turn], style, markersize=2, label=f"told {turn.word}")
    x, y = np.add.outer([middle.x, middle.y], [-reach, reach])
    axes.set(aspect="equal", xlim=x, ylim=y, xlabel="x (m)", ylabel="y (m)")
    figure.legend(loc="outside lower center", ncols=4, frameon=False, fontsize="small")
    return figure


def value_distributions(run: StoredRun, decisions: Sequence[Decision]) -> Figure:
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    axes, actions = figure.subplots(), ActionTable(run.config)
    seconds = np.arange(len(decisions)) * run.config.period
    samples = np.array([decision.samples.reshape(-1, len(actions)) for decision in decisions])
    for action, (steering, speed) in enumerate(actions.rows):
        label = f"steering {steering:g}, {speed:g} m/s"
        axes.plot(seconds, [decision.q[action] for decision in decisions], linewidth=1, label=label)
        axes.fill_between(seconds, samples[:, 0, action], samples[:, -1, action], alpha=0.25)
    axes.set(xlabel="seconds", ylabel="value")
    figure.legend(loc="outside right center", frameon=False, fontsize="small")
    return figure
