"""What a real camera does to a picture. Each episode has a camera of its own."""

import cv2
import numpy as np

# At full variety, each of these flaws is in this share of episodes.
CHANCE = 0.3
# The exposure wanders by up to this many stops, and keeps this share of that from frame to frame.
STOPS, STEADINESS = 0.5, 0.9


class Lens:
    def __init__(self, width: int, height: int, variety: float, rng: np.random.Generator) -> None:
        self._rng, self._stops = rng, 0.0
        distorts, glares, blurs, swings, compresses, has_bonnet = rng.random(6) < CHANCE * variety
        # From the middle, in half widths.
        x, y = np.meshgrid(np.linspace(-1, 1, width), np.linspace(-1, 1, height) * height / width)
        self._sources = _barrel(x, y, rng.uniform(-0.08, 0.2)) if distorts else None
        self._glare = _glare(x, y, rng) if glares else None
        self._blur = rng.uniform(0.003, 0.009) * width * blurs
        self._swing = rng.uniform(0.3, 1) * STOPS * swings
        self._quality = int(rng.integers(15, 70)) * compresses
        edge = y.max() * (rng.uniform(0.62, 0.9) + rng.uniform(0, 0.3) * x**2)
        self._bonnet = (y > edge).astype(np.uint8) if has_bonnet else None
        self._paint = np.full(
            (height, width, 3), rng.uniform(10, 120) * rng.uniform(0.4, 1.4, 3), np.uint8
        )

    def __call__(self, image: np.ndarray) -> np.ndarray:
        if self._sources:
            image = cv2.remap(image, *self._sources, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        if self._bonnet is not None:
            cv2.copyTo(self._paint, self._bonnet, image)
        if self._glare is not None:
            cv2.add(image, self._glare, image)
        if self._swing:
            fresh = self._rng.normal(0, self._swing * (1 - STEADINESS**2) ** 0.5)
            self._stops = STEADINESS * self._stops + fresh
            image = cv2.convertScaleAbs(image, alpha=2**self._stops)
        if self._blur:
            image = cv2.GaussianBlur(image, (0, 0), self._blur)
        if self._quality:
            data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, self._quality])[1]
            image = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))
        return image


def _barrel(x: np.ndarray, y: np.ndarray, strength: float) -> tuple[np.ndarray, np.ndarray]:
    """Where each pixel comes from. The sides stay where they are."""
    stretch = (1 + strength * (x**2 + y**2)) / (1 + strength)
    height, width = x.shape
    columns, rows = (
        (x * stretch + 1) * (width - 1) / 2,
        (y * stretch / y.max() + 1) * (height - 1) / 2,
    )
    return columns.astype(np.float32), rows.astype(np.float32)


def _glare(x: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A low sun's veil."""
    distances = np.hypot(x - rng.uniform(-1, 1), y - rng.uniform(-0.4, 0.1))
    veil = rng.uniform(60, 170) * np.exp(-distances / rng.uniform(0.2, 0.7))
    return (veil[..., None] * (1, 0.93, 0.8)).astype(np.uint8)
