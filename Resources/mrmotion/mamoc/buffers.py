"""Arrays to tensors and back, through plain buffers.

Slicer on macOS has torch 2.2 beside NumPy 2, and those two cannot exchange arrays directly.
"""

import numpy as np
import torch
from torch import Tensor


def to_tensor(array: np.ndarray) -> Tensor:
    """A float32 copy."""
    copy = np.array(array, np.float32, order="C")
    return torch.frombuffer(copy.data, dtype=torch.float32).view(copy.shape)


def to_array(tensor: Tensor) -> np.ndarray:
    """A float32 copy."""
    array = np.empty(tensor.shape, np.float32)
    torch.frombuffer(array.data, dtype=torch.float32).view(tensor.shape).copy_(tensor.detach())
    return array
