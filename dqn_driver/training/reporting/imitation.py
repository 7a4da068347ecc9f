"""The report's figures for a run that copied a recorded driver."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from dqn_driver.policy.file import Policy
from dqn_driver.policy.preprocess import crop_window, shrink
from dqn_driver.training.recordings.comparison import Comparison
from dqn_driver.training.reporting.runs import StoredRun

MOMENTS, FRAMES_APART = 6, 10
FRAMES_TRACED = 400
PATCH_ROWS, PATCH_COLUMNS = 6, 12


def imitation_figures(run: StoredRun) -> Iterator[tuple[Figure, str]]:
    """Each with its caption."""
    if run.directory.camera.exists():
        yield _crop(run), "One of your frames with the crop, and what the network sees of it"
    if not run.directory.held_out.exists():
        return
    held_out, policy = Comparison.load(run.directory.held_out), Policy.load(run.directory.policy)
    yield _curves(run), "The policy that was kept is the one with the least held-out error"
    yield _traces(held_out), "Steering on held-out stretches, which the grey lines divide"
    errors, worst = np.abs(held_out.steering - held_out.recorded), list[int]()
    while len(worst) < MOMENTS and errors.max() >= 0:
        worst.append(at := int(errors.argmax()))
        errors[max(0, at - FRAMES_APART) : at + FRAMES_APART] = -1
    yield _moments(run, held_out, worst, None), "The worst held-out moments; positive is right"
    usual = np.linspace(0, len(errors) - 1, MOMENTS).round().astype(int).tolist()
    caption = "Where the network looks: the brighter, the more hiding that patch changes its values"
    yield _moments(run, held_out, usual, policy), caption


def _crop(run: StoredRun) -> Figure:
    figure = Figure(figsize=(11, 3.4), layout="constrained")
    (whole, seen), image = figure.subplots(1, 2), np.asarray(Image.open(run.directory.camera))
    rows, columns = crop_window(run.config, *image.shape[:2])
    whole.imshow(image, cmap="gray")
    across = np.array([columns.start, columns.stop])[[0, 1, 1, 0, 0]]
    down = np.array([rows.start, rows.stop])[[0, 0, 1, 1, 0]]
    whole.plot(across - 0.5, down - 0.5, color="orange", linewidth=3)
    whole.set_axis_off()
    _show(seen, run, shrink(run.config, image, "rgb" if image.ndim == 3 else "grey"))
    return figure


def _curves(run: StoredRun) -> Figure:
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    axes, validations = figure.subplots(), run.summary.get("validations", [])
    for name, (label, style) in {
        "steering_rmse": ("held out", "o-"),
        "training_rmse": ("trained on", ".-"),
        "straight_rmse": ("never steering", "--"),
        "repeat_rmse": ("repeating the last command", ":"),
    }.items():
        points = [(each["updates"], each[name]) for each in validations if name in each]
        axes.plot(*np.reshape(points, (-1, 2)).T, style, label=label, markersize=4)
    axes.set(xlabel="updates", ylabel="steering error (RMS)", ylim=(0, None))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    return figure


def _traces(held_out: Comparison) -> Figure:
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.plot(held_out.recorded[:FRAMES_TRACED], label="driver", linewidth=1)
    axes.plot(held_out.steering[:FRAMES_TRACED], label="policy", linewidth=1.5)
    for at in np.flatnonzero(np.abs(np.diff(held_out.seconds[:FRAMES_TRACED])) > 2):
        axes.axvline(at + 0.5, color="0.7", linewidth=1)
    axes.set(xlabel="held-out frames", ylabel="steering")
    figure.legend(loc="outside right center", frameon=False)
    return figure


def _moments(
    run: StoredRun, held_out: Comparison, chosen: list[int], policy: Policy | None
) -> Figure:
    """With a policy, each is lit by where that looks."""
    height = 7 * min(1, run.config.crop_rows / run.config.crop_columns) + 0.8
    figure = Figure(figsize=(11, height), layout="constrained")
    for place, at in enumerate(chosen, 1):
        axes, frames = figure.add_subplot(2, MOMENTS // 2, place), held_out.frames[at]
        _show(axes, run, frames[-1])
        if policy:
            looks = _looks(policy, frames, held_out.states[at])
            axes.imshow(
                looks, cmap="inferno", alpha=0.5, extent=(0, 1, 1, 0), interpolation="bicubic",
                aspect=axes.get_aspect(),
            )  # fmt: skip
        steering = f"driver {held_out.recorded[at]:+.2f}, policy {held_out.steering[at]:+.2f}"
        axes.set_title(f"{held_out.seconds[at]:.1f} s: {steering}", fontsize="medium")
    return figure


def _show(axes: Axes, run: StoredRun, frame: np.ndarray) -> None:
    aspect = run.config.crop_rows / run.config.crop_columns
    axes.imshow(frame, cmap="gray", extent=(0, 1, 1, 0), aspect=aspect)
    axes.set_axis_off()


def _looks(policy: Policy, frames: np.ndarray, state: np.ndarray) -> np.ndarray:
    network, looks = policy.network(), np.zeros((PATCH_ROWS, PATCH_COLUMNS))
    values, (_, height, width, _) = network(frames, state), frames.shape
    for row, column in product(range(PATCH_ROWS), range(PATCH_COLUMNS)):
        rows = slice(row * height // PATCH_ROWS, (row + 1) * height // PATCH_ROWS)
        columns = slice(column * width // PATCH_COLUMNS, (column + 1) * width // PATCH_COLUMNS)
        hidden = frames.copy()
        hidden[:, rows, columns] = frames[:, rows].mean(axis=2, keepdims=True)
        looks[row, column] = (network(hidden, state) - values).std()
    return looks
