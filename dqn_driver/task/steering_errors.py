"""How far a policy's steering is from a driver's, beside two ways of not driving at all."""

from collections import Counter
from collections.abc import Mapping


class SteeringErrors:
    def __init__(self) -> None:
        self.frames, self._sums = 0, Counter[str]()
        self._last = self._worst = 0.0

    def add(self, recorded: float, steering: float, speed_error: float = 0.0) -> None:
        """Call it for each frame in order."""
        error = abs(steering - recorded)
        self._sums.update({
            "error": error, "steering": error**2, "straight": recorded**2,
            "repeat": (recorded - self._last) ** 2 if self.frames else 0, "speed": speed_error**2,
        })  # type: ignore[arg-type]  # fmt: skip
        self.frames, self._last, self._worst = self.frames + 1, recorded, max(self._worst, error)

    @property
    def rank(self) -> float:
        return -self._root_mean("steering")

    def summary(self) -> dict[str, float]:
        """Steering runs from -1 to 1, and speed is in m/s. Empty if nothing was compared."""
        if not self.frames:
            return {}
        return {
            "steering_rmse": self._root_mean("steering"),
            "straight_rmse": self._root_mean("straight"),
            "repeat_rmse": self._root_mean("repeat"),
            "steering_mae": self._sums["error"] / self.frames,
            "worst_error": self._worst,
            "speed_rmse": self._root_mean("speed"),
        }

    @staticmethod
    def in_words(summary: Mapping[str, float]) -> str:
        error, straight, repeat = (summary[f"{n}_rmse"] for n in ("steering", "straight", "repeat"))
        verdict = {
            (True, True): "it beats both",
            (True, False): "it beats only never steering",
            (False, True): "it is no better than never steering",
            (False, False): "it beats neither",
        }[error < straight, error < repeat]
        return (
            f"steering error {error:.3f} (RMS), where never steering gives {straight:.3f} and "
            f"repeating the driver's last command {repeat:.3f}: {verdict}"
        )

    def _root_mean(self, name: str) -> float:
        return (self._sums[name] / self.frames) ** 0.5
