"""Models of a short vector whose numbers run from -1 to 1: tiles, radial features and trees."""

import math
from functools import cached_property

import numpy as np

from dqn_driver.core.errors import UserError, refuse_if
from dqn_driver.core.formats import Arrays
from dqn_driver.policy.model import Inference, Model, Shapes

MAX_GRID_VECTOR = 12


class Approximator(Model):
    def predict(self, weights: Arrays, vectors: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def inference(self, weights: Arrays) -> Inference:
        return lambda frames, _state: self.predict(weights, frames.ravel())

    def check(self) -> None:
        settings = self.settings
        if not settings.vector_size:
            raise UserError("this learner needs a vector, such as observation:=lane, not an image")
        if self.state_size or settings.stack_depth > 1 or self.rows > 1:
            raise UserError(f"the model {settings.model} sees one vector, and gives one row")
        super().check()


class Grid(Approximator):
    @cached_property
    def cells(self) -> tuple[int, ...]:
        cells, size = self.settings.cells, self.settings.vector_size
        refuse_if(
            size > MAX_GRID_VECTOR, f"a grid covers up to {MAX_GRID_VECTOR} numbers; use dqn or fqi"
        )
        refuse_if(len(cells) not in (1, size), f"cells needs one number, or {size}")
        return cells if len(cells) > 1 else cells * size


class Tiles(Grid):
    """Offset grids, which overhang by one cell. With one, it is a plain table."""

    owns = ("cells tilings",)

    def weight_shapes(self) -> Shapes:
        tilings = self.settings.tilings
        return {
            "linear": (tilings * math.prod(n + (tilings > 1) for n in self.cells), self.columns)
        }

    @cached_property
    def _grids(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        tilings = self.settings.tilings
        sides = np.array(self.cells) + (tilings > 1)
        # Odd multiples keep the grids' corners off one diagonal.
        offsets = np.outer(np.arange(tilings), 2 * np.arange(len(sides)) + 1) / tilings % 1
        return offsets, np.cumprod([1, *sides[:0:-1]])[::-1], np.arange(tilings) * sides.prod()

    def active(self, vectors: np.ndarray) -> np.ndarray:
        """The index of one tile in each grid."""
        offsets, strides, firsts = self._grids
        places = (np.nan_to_num(vectors).clip(-1, 1 - 1e-6) + 1) / 2 * self.cells
        return (places[..., None, :] + offsets).astype(int) @ strides + firsts

    def predict(self, weights: Arrays, vectors: np.ndarray) -> np.ndarray:
        return weights["linear"][self.active(vectors)].sum(axis=-2)


class Radial(Grid):
    """Gaussian bumps on a grid, scaled to sum to one."""

    owns = ("cells",)

    def weight_shapes(self) -> Shapes:
        return {"linear": (math.prod(self.cells), self.columns)}

    @cached_property
    def _axes(self) -> list[np.ndarray]:
        return [np.linspace(-1, 1, count, dtype=np.float32) for count in self.cells]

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


class Trees(Approximator):
    """A sum of full binary trees for each action. Node n, from 1, has children 2n and 2n + 1."""

    owns = ("trees tree_depth",)

    def weight_shapes(self) -> Shapes:
        shape = (self.columns, self.settings.trees, 2**self.settings.tree_depth)
        return dict.fromkeys(("feature", "threshold", "leaf"), shape)

    def predict(self, weights: Arrays, vectors: np.ndarray) -> np.ndarray:
        actions, trees, leaves = weights["leaf"].shape
        firsts = np.arange(actions * trees) * leaves
        nodes = np.ones((*vectors.shape[:-1], len(firsts)), int)
        for _ in range(self.settings.tree_depth):
            asked = weights["feature"].take(firsts + nodes).clip(0, vectors.shape[-1] - 1)
            answers = np.take_along_axis(vectors, asked.astype(int), axis=-1)
            nodes = 2 * nodes + (answers > weights["threshold"].take(firsts + nodes))
        values = weights["leaf"].take(firsts + nodes - leaves)
        return values.reshape(*vectors.shape[:-1], actions, trees).sum(axis=-1)
