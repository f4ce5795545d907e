"""A very small fully connected network, run by NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

WIDEST = 256


@dataclass(frozen=True, eq=False)
class Network:
    """Layers of (inputs, outputs) ``weights`` and of ``biases``, with a ReLU between each two.

    >>> Network((np.array([[2.0]]),), (np.array([1.0]),))(np.array([3.0])).item()
    7.0
    """

    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """The single output, for each row of ``values``."""
        for weight, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            values = np.maximum(values @ weight + bias, 0)
        return (values @ self.weights[-1] + self.biases[-1])[..., 0]

    def standardising(self, mean: np.ndarray, scale: np.ndarray) -> Self:
        """The network that does to raw values what this one does to ``(values - mean) / scale``."""
        first = self.weights[0] / scale[:, None]
        return type(self)((first, *self.weights[1:]), (self.biases[0] - mean @ first, *self.biases[1:]))

    def to_json(self) -> list[dict[str, list]]:
        return [
            {"weight": w.tolist(), "bias": b.tolist()} for w, b in zip(self.weights, self.biases, strict=True)
        ]

    @classmethod
    def from_json(
        cls,
        layers: list[dict[str, list]],
        inputs: int,
        windows: Sequence[int] | None = None,
        outputs: int = 1,
    ) -> Self:
        """Raises ValueError unless the layers lead from ``inputs`` numbers to ``outputs``.

        For filters, ``windows`` gives the number of pixels that each layer looks at.
        """
        weights, biases = (
            tuple(np.array(layer[key], float) for layer in layers) for key in ("weight", "bias")
        )
        if windows and len(windows) != len(layers):
            raise ValueError("a network has the wrong number of layers")
        for weight, bias, window in zip(weights, biases, windows or [1] * len(layers), strict=True):
            if bias.ndim != 1 or weight.shape != (inputs * window, bias.size) or bias.size > WIDEST:
                raise ValueError("its layers do not fit together")
            if not (np.abs(np.append(weight, bias)) < 1e9).all():
                raise ValueError("a weight is out of range")
            inputs = bias.size
        if inputs != outputs:
            raise ValueError("a network gives too many numbers, or too few")
        return cls(weights, biases)
