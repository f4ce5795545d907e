"""The shape of a network, and how it is run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NetworkConfig:
    """Sizes of a MAMOC. The paper gives none, so all are ours. Triples lead with the phase-encode axis.

    ``width`` is the number of channels for each 2x2x2 voxels. The U-Net has a level for each of
    ``unet_widths``, on a grid half as fine as the one before, and the last is its bottleneck. ``window`` and
    ``spread`` are the sizes, in tokens, of a G2L block's contiguous and strided windows. ``stages`` is the
    number of convolutional stages, each ending in a band filter if ``bands``; with none, this is the paper's
    pure network, whose finest level has G2L blocks instead. ``block`` is the side of a masked block in
    voxels. A band filter has ``band_width`` channels, and fits the first ``pose_terms`` of nine kinds of
    change. With ``sensing``, the U-Net is told how strong the finest features are, and scales them.
    """

    width: int = 48
    stages: int = 4
    bands: bool = True
    pose_terms: int = 6
    band_width: int = 48
    sensing: bool = False
    unet_widths: tuple[int, ...] = (48, 64)
    head_width: int = 16
    window: tuple[int, int, int] = (4, 2, 2)
    spread: tuple[int, int, int] = (8, 1, 1)
    gate: bool = True
    block: int = 2

    def __post_init__(self) -> None:
        for name in ("unet_widths", "window", "spread"):  # files give lists
            object.__setattr__(self, name, tuple(getattr(self, name)))
        if not (0 <= self.stages <= 64 and len(self.unet_widths) <= 6 and self.block in (1, 2, 4, 8, 16)):
            raise ValueError(
                "A network has at most 64 stages and 6 U-Net levels, and blocks of 1, 2, 4, 8 or 16."
            )
        if not 1 <= self.pose_terms <= 9:
            raise ValueError("A band filter has 1 to 9 pose terms.")

    @property
    def multiple(self) -> int:
        """What each side of an input must be a multiple of."""
        return max(2 ** (1 + len(self.unet_widths)), self.block)


@dataclass(frozen=True)
class Inference:
    """How a model expects to be run.

    ``passes`` and ``keep`` are the paper's L and p. A pass's vote on a voxel that it could not see counts
    ``hidden_vote``, where the paper's plain mean is 1. ``voxel_size`` is the size in millimetres that scans
    are brought to first; with 0 they keep their own. With ``untilt``, the phase-encode direction is found
    and laid along the network's first axis; without, that axis runs back to front. With ``rejoin``, lasting
    changes of pose are undone before the network runs. With ``spare_spots``, it may not fade small
    dark spots in white matter, and with ``forbid_spots`` its new ones stay faint, as do new dots in any
    tissue of a scan that is too damaged. With ``forbid_shifts``, neither it nor the undoing of poses may
    shift or turn the brain as a whole.
    """

    passes: int = 1
    keep: float = 1.0
    hidden_vote: float = 0.02
    voxel_size: float = 0.0
    untilt: bool = True
    rejoin: bool = False
    spare_spots: bool = False
    forbid_spots: bool = False
    forbid_shifts: bool = False

    def __post_init__(self) -> None:
        if not (isinstance(self.passes, int) and 1 <= self.passes <= 64):
            raise ValueError(f"The number of passes must be a whole number from 1 to 64, not {self.passes}.")
        if not 0 < self.keep <= 1:
            raise ValueError(f"The keep probability must be above 0 and at most 1, not {self.keep}.")
        if not (0 < self.hidden_vote <= 1 and (self.voxel_size == 0 or 0.5 <= self.voxel_size <= 4)):
            raise ValueError("hidden_vote must be above 0 and at most 1, and voxel_size 0 or from 0.5 to 4.")
