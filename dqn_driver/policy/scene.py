"""Whether a picture is one to drive by: not blinded, and like those that the policy trained on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dqn_driver.core.errors import UserError
from dqn_driver.policy.cnn import DARKNESS, FLATNESS
from dqn_driver.policy.settings import VIEW_SIDE, CameraSettings

# In levels of 255.
DARKEST, BRIGHTEST, FLATTEST = 16, 245, 2.5
# Neighbouring pixels of a real picture are far more alike than this correlation.
STATIC = 0.2
LEAST_VIEWS, MOST_VIEWS = 100, 20_000
SHRINKAGE = 0.3
# A familiarity of one half is this many times as far out as all but a twentieth of training.
MARGIN = 2.1


def flaw_in(image: np.ndarray) -> tuple[str, str] | None:
    """The name of what blinds the camera, and what to check."""
    height, width = image.shape[:2]
    rows = np.atleast_3d(image)[:: max(1, height // 12), :, min(1, image.ndim - 2)]
    stride, gap = max(1, width // 32), max(1, width // 128)
    here, beside = (
        rows[:, :-gap:stride].astype("f").ravel(),
        rows[:, gap::stride].astype("f").ravel(),
    )
    levels = np.sort(here)
    if levels[-len(levels) // 20] < DARKEST:
        return "camera_dark", "the picture is black; is the lens covered?"
    if levels[len(levels) // 20] > BRIGHTEST:
        return "camera_white", "the picture is white; check the exposure"
    here -= here.sum() / len(here)
    if (spread := here @ here) < FLATTEST**2 * len(here):
        return "camera_blank", "the picture is all one shade; is the lens covered?"
    if here @ beside < STATIC * spread:
        return "camera_static", "the picture is only noise; check the lens and the cable"
    return None


def _bands(views: np.ndarray) -> np.ndarray:
    """Each row's colour and spread, less the light. They change little as the road bends."""
    x = views.reshape(len(views), VIEW_SIDE, VIEW_SIDE, -1).astype(np.float32)
    light = x.mean(axis=(1, 2), keepdims=True)
    x = (x - light) / (light + DARKNESS)
    x /= np.sqrt((x * x).mean(axis=(1, 2, 3), keepdims=True)) + FLATNESS
    return np.hstack([x.mean(axis=2), x.std(axis=2)]).reshape(len(views), -1)


@dataclass
class SceneProfile:
    """A Gaussian of the training views' bands. Familiarity falls with Mahalanobis distance."""

    mean: np.ndarray
    whitening: np.ndarray

    @classmethod
    def of(cls, views: np.ndarray) -> "SceneProfile | None":
        views = views[:: len(views) // MOST_VIEWS + 1]
        if len(views := views[views.any(axis=1)]) < LEAST_VIEWS:  # steps of version 1 have none
            return None
        bands = _bands(views)
        variances, axes = np.linalg.eigh(np.cov(bands.T))
        whitening = axes / np.sqrt(variances + SHRINKAGE * variances.mean() + 1e-4)
        distances = np.linalg.norm((bands - bands.mean(axis=0)) @ whitening, axis=1)
        return cls(bands.mean(axis=0), whitening / (MARGIN * max(1, np.quantile(distances, 0.95))))

    def familiarity(self, view: np.ndarray) -> float:
        """From 1, for a typical view, towards 0."""
        offset = (_bands(view[None])[0] - self.mean) @ self.whitening
        return float(0.5 ** (offset @ offset))

    def encode(self) -> dict[str, Any]:
        return {name: array.astype(float).round(4).tolist() for name, array in vars(self).items()}

    @classmethod
    def decode(cls, stored: Any, settings: CameraSettings) -> "SceneProfile":
        size = 2 * settings.view_size // VIEW_SIDE
        try:
            mean = np.array(stored["mean"], np.float32).reshape(size)
            whitening = np.array(stored["whitening"], np.float32).reshape(size, size)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise UserError("its record of the training scenes is malformed") from error
        return cls(mean, whitening)
