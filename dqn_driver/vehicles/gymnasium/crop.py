"""Finding the rows of a forward camera that show the ground, from a short random drive."""

from collections.abc import Iterator

import cv2
import numpy as np

from dqn_driver.policy.preprocess import in_colour, order_of
from dqn_driver.vehicles.world import World

STEPS, HOLD = 100, 3
WIDTH = 128
# A forward camera spreads out in this share of steps, and typically by this share of its flow.
LEAST_STEPS, LEAST_SPREADING = 0.7, 0.2
# Rows that flow or change less than this share of the liveliest are taken to stand still.
STILL = 0.03
# The farthest ground hardly flows, so this share more is kept above the rest.
FAR_GROUND = 0.1


def ground_rows(world: World) -> range | None:
    """None unless the picture spreads out as a forward camera's does, where ground flows down."""
    pairs = list(_frame_pairs(world))
    finder = cv2.FarnebackOpticalFlow.create(numLevels=3, winSize=7, numIters=3)
    flows = np.array([finder.calc(a, b, np.empty(0, np.float32)) for a, b in pairs])
    if len(flows) < STEPS // 2:
        return None
    spreading = (flows[..., 0] * np.sign(np.arange(WIDTH) - WIDTH / 2)).mean(axis=(1, 2))
    share = np.median(spreading) / (np.median(np.abs(flows).mean(axis=(1, 2, 3))) + 1e-6)
    if (spreading > 0).mean() < LEAST_STEPS or share < LEAST_SPREADING:
        return None
    down = flows[..., 1].mean(axis=(0, 2))
    change = np.mean([cv2.absdiff(a, b).mean(axis=1) for a, b in pairs], axis=0)
    top = int(np.append(0, down - STILL * down.max()).cumsum().argmin())
    bottom = int(np.flatnonzero(change > STILL * change.max())[-1]) + 1
    top = max(0, top - round(FAR_GROUND * (bottom - top)))
    scale = len(world.render()) / len(down)
    return range(round(top * scale), round(bottom * scale)) if top < bottom else None


def _frame_pairs(world: World) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    rng = np.random.default_rng(world.settings.seed)
    world.reset(rng)
    for action in rng.integers(len(world.actions), size=STEPS // HOLD).repeat(HOLD).tolist():
        before = _small(world.render())
        if world.act(action).ending:
            world.reset(rng)
        else:
            yield before, _small(world.render())


def _small(image: np.ndarray) -> np.ndarray:
    size = WIDTH, max(1, WIDTH * image.shape[0] // image.shape[1])
    return cv2.resize(in_colour(image, order_of(image), "grey"), size, interpolation=cv2.INTER_AREA)
