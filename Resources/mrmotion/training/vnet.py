"""The paper's supervised baseline: MONAI's V-Net."""

from collections.abc import Callable
from typing import Any, cast

import torch
from torch import Tensor, nn

from mrmotion.mamoc.config import NetworkConfig
from mrmotion.mamoc.network import Mamoc
from mrmotion.training.recipe import VNET_CONFIG


def monai_vnet(**options: Any) -> Any:
    # MONAI 1.6 decorates an unrelated class with this, and torch 2.16 lacks it.
    vars(torch.jit).setdefault("interface", lambda kind: kind)
    from monai.networks import nets  # slow to import

    return nets.VNet(**options)


class VNet(nn.Module):
    """Called as a `Mamoc` is. Like ours, it predicts the change and starts as the identity."""

    config = VNET_CONFIG
    stages, steps = (), 1

    def __init__(self) -> None:
        super().__init__()
        # Dropout would draw on torch's own random state, and a run could not resume exactly.
        self.unet = monai_vnet(dropout_prob_down=None, dropout_prob_up=(None, 0.0))
        for weights in self.unet.out_tr.conv2.parameters():
            nn.init.zeros_(weights)

    def forward(
        self,
        image: Tensor,
        survey: Tensor | None = None,
        visible: Tensor | None = None,
        step: Callable[[], None] | None = None,
    ) -> Tensor:
        given = image if visible is None else image * visible
        change = self.unet(given[:, None].clone(memory_format=torch.channels_last_3d))[:, 0]
        if step:
            step()
        return given + change


def build_vnet(config: NetworkConfig) -> Mamoc:
    return cast(Mamoc, VNet())


BASELINE_NETWORKS = {"vnet": build_vnet}
