"""The MAMOC network."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from mrmotion.mamoc.config import NetworkConfig
from mrmotion.mamoc.devices import exact
from mrmotion.mamoc.g2l import UNet
from mrmotion.mamoc.masking import first_guess
from mrmotion.mamoc.spectra import SURVEY_CHANNELS
from mrmotion.mamoc.stage import ARTIFACT, Stage
from mrmotion.mamoc.tokens import damped, fold_images, unfold_images


class Mamoc(nn.Module):
    """A U-Net of G2L blocks and a gate, with the U-Net set among the convolutional stages, if there are any.

    Images are (batch, y, x, z), with white matter near 1 and the slow phase-encode direction along y.
    Untrained, the network is close to the identity.

    >>> Mamoc(NetworkConfig(stages=0, bands=False))(torch.ones(1, 16, 8, 8)).shape
    torch.Size([1, 16, 8, 8])
    """

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.embed = nn.Linear(16, config.width)
        self.stages = nn.ModuleList(Stage(config) for _ in range(config.stages))
        self.unet = UNet([config.width, *config.unet_widths], config, attended=not config.stages)
        self.predict = damped(nn.Linear(config.width, 16), 0)
        if config.bands:
            self.severity = nn.Sequential(
                nn.Conv1d(SURVEY_CHANNELS, 32, 5, stride=2),
                nn.SiLU(),
                nn.AdaptiveAvgPool1d(1),
                nn.Flatten(),
                nn.Linear(32, config.width),
            )

    @property
    def steps(self) -> int:
        """How often a pass reports its progress."""
        return len(self.stages) + 1

    def forward(
        self,
        image: Tensor,
        survey: Tensor | None = None,
        visible: Tensor | None = None,
        step: Callable[[], None] | None = None,
    ) -> Tensor:
        """The image without its artifacts, given its `spectra.survey`. ``visible`` is 0 in masked blocks."""
        if visible is None:
            given, visible = image, torch.ones_like(image)
        else:
            with exact(image):
                given = first_guess(image, visible, block=self.config.block)
        tokens = self.embed(fold_images(2 * given - 1.4, 1 - visible))
        if self.config.bands:
            tokens = tokens + self.severity(survey)[:, None, None, None]

        estimate, middle = given, len(self.stages) // 2
        if self.training:
            # The first stage then shares the others' compiled code.
            estimate = given.clone().requires_grad_()
        for part in [*self.stages[:middle], self.unet, *self.stages[middle:]]:
            if part is self.unet:
                tokens = part(tokens)
            else:
                tokens, estimate = part(tokens, estimate, given, survey)
            if step:
                step()

        change, gate = unfold_images(self.predict(tokens).float())
        prediction = estimate + ARTIFACT * change
        if not self.config.gate:
            return prediction
        preserved = visible * torch.sigmoid(gate - 1.5)
        return preserved * given + (1 - preserved) * prediction
