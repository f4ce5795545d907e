"""Choosing where the network runs."""

from contextlib import AbstractContextManager, nullcontext

import torch

from mrmotion.errors import MRMotionError


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or by default the first of CUDA, Apple's MPS and the CPU that really works."""
    if name in (None, "auto"):
        return torch.device(next((kind for kind in ("cuda", "mps") if _fault(kind) is None), "cpu"))
    if fault := _fault(name):
        raise MRMotionError(
            f"The device {name!r} cannot be used: {fault} Choose cpu, or leave the device unset."
        )
    return torch.device(name)


def _fault(name: str) -> str | None:
    """A GPU can be listed and yet be too new for this torch, or full. Only running a kernel tells."""
    try:
        ones = torch.ones(1, 1, 3, 3, 3, device=name)
        torch.nn.functional.conv3d(ones, ones).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        return str(error).splitlines()[0].split(". ")[0].rstrip(".") + "."
    return None


def exact(tensor: torch.Tensor) -> AbstractContextManager[None]:
    """Full precision on a tensor's device, for work on ripples a thousandth of the image they ride on."""
    kind = tensor.device.type
    return torch.autocast(kind, enabled=False) if kind in ("cpu", "cuda") else nullcontext()
