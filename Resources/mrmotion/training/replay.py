"""Running a training step as one CUDA graph. Launched one by one, its kernels would leave a GPU idle."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

Function = Callable[..., Sequence[Tensor]]


def replayed(function: Function) -> Function:
    """``function``, recorded once for each number of arguments and replayed from then on.

    It must take and give tensors of fixed shapes on the GPU, and be harmless to repeat. Each call
    overwrites the results of the one before.
    """
    recordings: dict[int, tuple[torch.cuda.CUDAGraph, list[Tensor], Sequence[Tensor]]] = {}

    def replay(*tensors: Tensor) -> Sequence[Tensor]:
        if len(tensors) not in recordings:
            recordings[len(tensors)] = _record(function, [tensor.clone() for tensor in tensors])
        graph, inputs, outputs = recordings[len(tensors)]
        for place, tensor in zip(inputs, tensors, strict=True):
            place.copy_(tensor)
        graph.replay()
        return outputs

    return replay


def _record(
    function: Function, inputs: list[Tensor]
) -> tuple[torch.cuda.CUDAGraph, list[Tensor], Sequence[Tensor]]:
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        # Compiling and choosing kernels cannot be recorded.
        for _ in range(2):
            function(*inputs)
    # The loader's thread goes on pinning memory meanwhile.
    with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
        outputs = function(*inputs)
    return graph, inputs, outputs
