"""One picture of one decision: the frame, the crop, the stack, the Q-values and the command."""

from typing import Any

import cv2
import numpy as np

from dqn_driver.policy.preprocess import crop_window, in_colour, shrink
from dqn_driver.policy.settings import CameraSettings
from dqn_driver.policy.stacker import Stack
from dqn_driver.task.decision import Decision
from dqn_driver.task.turns import Turn

WIDTH, VIEW_HEIGHT, STACK_HEIGHT, PANEL_HEIGHT = 384, 216, 60, 84
LABEL_WIDTH, ORDERS_HEIGHT = 36, 18
CHOSEN, PLAIN, TEXT = (255, 160, 0), (110, 130, 160), (235, 235, 235)


def draw_dashboard(
    settings: Any, image: np.ndarray, order: str, stack: Stack, decision: Decision
) -> np.ndarray:
    """In RGB."""
    view = _with_crop(settings, image, order)
    if orders := _orders(settings, decision):
        view[:ORDERS_HEIGHT] = 24
        _write(view, orders, 8, 13)
    seen = cv2.resize(
        np.hstack(list(stack.frames)), (WIDTH, STACK_HEIGHT), interpolation=cv2.INTER_NEAREST
    )
    return np.vstack([view, in_colour(seen, settings.colour, "rgb"), _panel(decision)])


def draw_view(settings: CameraSettings, image: np.ndarray, order: str) -> np.ndarray:
    """The image with its crop, beside what the network sees of it. In RGB."""
    frame = shrink(settings, image, order)
    seen = cv2.resize(frame, (WIDTH, VIEW_HEIGHT), interpolation=cv2.INTER_NEAREST)
    return np.hstack([_with_crop(settings, image, order), in_colour(seen, settings.colour, "rgb")])


def _orders(settings: Any, decision: Decision) -> str:
    orders = [f"lane: {settings.lane}"] * bool(settings.lane_side)
    if settings.turns:
        orders += [f"turn: {Turn(np.sign(decision.state[settings.command_history])).word}"]
    if (settings.brake or settings.turns) and not decision.target_speed:
        orders += ["stopping"]
    return "    ".join(orders)


def _with_crop(settings: CameraSettings, image: np.ndarray, order: str) -> np.ndarray:
    view = in_colour(cv2.resize(image, (WIDTH, VIEW_HEIGHT)), order, "rgb").copy()
    rows, columns = crop_window(settings, *image.shape[:2])
    across, down = WIDTH / image.shape[1], VIEW_HEIGHT / image.shape[0]
    corners = [(round(columns.start * across), round(rows.start * down))]
    corners += [(round(columns.stop * across) - 1, round(rows.stop * down) - 1)]
    cv2.rectangle(view, corners[0], corners[1], CHOSEN)
    return view


def _panel(decision: Decision) -> np.ndarray:
    panel = np.full((PANEL_HEIGHT, WIDTH, 3), 24, np.uint8)
    q, slot = np.nan_to_num(decision.q, posinf=0, neginf=0), WIDTH / len(decision.q)
    samples = np.nan_to_num(decision.samples, posinf=0, neginf=0).reshape(-1, len(q))
    every = np.vstack([q, samples])
    tops, *dots = (42 - 36 * (every - every.min()) / max(float(np.ptp(every)), 1e-6)).astype(int)
    for action, top in enumerate(tops.tolist()):
        left, colour = (
            int(action * slot + slot / 6),
            CHOSEN if action == decision.action or len(decision.command) else PLAIN,
        )
        cv2.rectangle(panel, (left, top), (left + int(slot * 2 / 3), 46), colour, cv2.FILLED)
        # An ensemble's values, in rising order: the steeper they climb, the less sure it is.
        for rank, row in enumerate(dots):
            across = left + round(slot * 2 / 3 * (rank + 0.5) / len(dots))
            cv2.circle(panel, (across, int(row[action])), 1, TEXT, cv2.FILLED)
        if slot >= LABEL_WIDTH or action == decision.action:
            _write(panel, f"{q[action]:.2f}", min(left, WIDTH - LABEL_WIDTH), 60)
    command = (
        f"steering {decision.steering:+.2f}   throttle {decision.throttle:.2f}   brake "
        f"{decision.brake:.2f}"
    )
    _write(panel, command + ("   exploring" if decision.explored else ""), 8, 77)
    return panel


def _write(panel: np.ndarray, text: str, left: int, baseline: int) -> None:
    cv2.putText(panel, text, (left, baseline), cv2.FONT_HERSHEY_SIMPLEX, 0.4, TEXT, 1, cv2.LINE_AA)
