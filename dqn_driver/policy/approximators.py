"""Models of a short vector whose numbers run from -1 to 1: tiles, radial features and trees."""

import numpy as np

from dqn_driver.payload import Arrays
from dqn_driver.policy.architecture import Architecture


class Tiles:
    """Offset grids. With one, it is a plain table."""

    def __init__(self, architecture: Architecture) -> None:
        tilings, self._cells = architecture.settings.tilings, np.array(architecture.cells)
        sides = self._cells + (tilings > 1)
        self._strides = np.cumprod([1, *sides[:0:-1]])[::-1]
        self._firsts = np.arange(tilings) * sides.prod()
        # Odd multiples keep the grids' corners off one diagonal.
        self._offsets = np.outer(np.arange(tilings), 2 * np.arange(len(sides)) + 1) / tilings % 1

    def active(self, vectors: np.ndarray) -> np.ndarray:
        """The index of one tile in each grid."""
        places = (np.nan_to_num(vectors).clip(-1, 1 - 1e-6) + 1) / 2 * self._cells
        return (places[..., None, :] + self._offsets).astype(int) @ self._strides + self._firsts

    def predict(self, weights: Arrays, vectors: np.ndarray) -> np.ndarray:
        return weights["linear"][self.active(vectors)].sum(axis=-2)


class Radial:
    """Gaussian bumps on a grid, scaled to sum to one."""

    def __init__(self, architecture: Architecture) -> None:
        self._axes = [np.linspace(-1, 1, count, dtype=np.float32) for count in architecture.cells]

    def features(self, vectors: np.ndarray) -> np.ndarray:
        features = np.ones((*vectors.shape[:-1], 1), np.float32)
        for index, centres in enumerate(self._axes):
            spacings = (vectors[..., index, None].clip(-1, 1) - centres) * (len(centres) - 1) / 2
            bumps = np.exp(-2 * spacings**2)
            bumps /= bumps.sum(axis=-1, keepdims=True)
            features = (features[..., None] * bumps[..., None, :]).reshape(*bumps.shape[:-1], -1)
        return features

    def predict(self, weights: Arrays, vectors: np.ndarray) -> np.ndarray:
        return self.features(vectors) @ weights["linear"]


class Trees:
    """A sum of full binary trees for each action. Node n, from 1, has children 2n and 2n + 1."""

    def __init__(self, architecture: Architecture) -> None:
        self._depth = architecture.settings.tree_depth

    def predict(self, weights: Arrays, vectors: np.ndarray) -> np.ndarray:
        actions, trees, leaves = weights["leaf"].shape
        firsts = np.arange(actions * trees) * leaves
        nodes = np.ones((*vectors.shape[:-1], len(firsts)), int)
        for _ in range(self._depth):
            asked = weights["feature"].take(firsts + nodes).clip(0, vectors.shape[-1] - 1)
            answers = np.take_along_axis(vectors, asked.astype(int), axis=-1)
            nodes = 2 * nodes + (answers > weights["threshold"].take(firsts + nodes))
        values = weights["leaf"].take(firsts + nodes - leaves)
        return values.reshape(*vectors.shape[:-1], actions, trees).sum(axis=-1)


APPROXIMATORS: dict[str, type[Tiles | Radial | Trees]] = {
    "tiles": Tiles,
    "radial": Radial,
    "trees": Trees,
}
