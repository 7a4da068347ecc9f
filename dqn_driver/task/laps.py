"""A centre line, out of the places that a driver went through."""

import numpy as np

from dqn_driver.core.errors import refuse_if

# In metres, for a full-size car.
SPACING, WIDEST_MISS = 0.5, 3.5
LONGEST_STEP = 10.0
FEWEST_POINTS = 20
# A lap that ends beside its start is joined to it over this many times the miss.
TAPER = 4.0


class Lap:
    def __init__(self, scale: float = 1.0, longest_step: float = LONGEST_STEP) -> None:
        self.ending, self.is_closed = "", False
        self._scale, self._longest_step = scale, longest_step
        self._places: list[complex] = []
        self._heights: list[float] = []

    def __len__(self) -> int:
        return len(self._places)

    @property
    def rows(self) -> np.ndarray:
        """Of x, y and z."""
        return np.column_stack([np.real(self._places), np.imag(self._places), self._heights])

    def add(self, x: float, y: float, z: float) -> bool:
        """Returns whether the point was kept. Standing adds nothing, and reversing takes back."""
        place, places = complex(x, y), self._places
        step = abs(place - places[-1]) if places else SPACING * self._scale
        if self.ending or not step >= SPACING * self._scale:
            return False
        if step > self._longest_step and len(self) > 1:
            self.ending = "the car jumped, as in a reset"
            return False
        if step > self._longest_step:
            self._drop_last()
        while len(self) > 1 and abs(np.angle((place - places[-1]) / (places[-1] - places[-2]))) > 2:
            self._drop_last()
        if (miss := self._miss_of_start(place)) < WIDEST_MISS * self._scale:
            while len(self) > 3 and abs(places[-1] - places[0]) < TAPER * miss:
                self._drop_last()
            place, z = places[0], self._heights[0]
            self.ending, self.is_closed = "the lap is closed", True
        elif places and place == places[-1]:
            return False
        places.append(place)
        self._heights.append(z)
        return True

    def _miss_of_start(self, place: complex) -> float:
        """How far to one side the car crosses its starting line, if it does on the way here."""
        places = self._places
        if len(places) < FEWEST_POINTS:
            return np.inf
        heading = np.exp(1j * np.angle(places[4] - places[0]))
        before, after = ((p - places[0]) / heading for p in (places[-1], place))
        if not before.real < -SPACING * self._scale <= after.real:
            return np.inf
        return float(abs(np.interp(0, [before.real, after.real], [before.imag, after.imag])))

    def _drop_last(self) -> None:
        del self._places[-1], self._heights[-1]


def lap_in(log: np.ndarray) -> Lap:
    """From rows of x, y and z: the first closed lap, or else the longest drive between resets."""
    steps = np.diff(log[:, 0] + 1j * log[:, 1])
    moves = steps[np.abs(steps) > SPACING]
    refuse_if(
        len(moves) > 8 and np.mean((moves[1:] / moves[:-1]).real < 0) > 0.5,
        "its rows jump to and fro, as when several cars are logged; keep one car's rows",
    )
    longest = max(LONGEST_STEP, 5 * float(np.median(np.abs(moves)))) if len(moves) else LONGEST_STEP
    laps = [Lap(longest_step=longest)]
    for row in log.tolist():
        laps[-1].add(*row)
        if laps[-1].is_closed:
            return laps[-1]
        if laps[-1].ending:
            laps.append(Lap(longest_step=longest))
            laps[-1].add(*row)
    return max(laps, key=len)
