"""What is done to a scan by itself: conforming, defacing and normalising."""

import nibabel
import numpy as np
import quickshear
from sklearn.cluster import KMeans

from mrmotion.mamoc.conform import Cube
from mrmotion.mamoc.preprocessing import Preprocessing
from mrmotion.scans.geometry import orient_like, window
from mrmotion.scans.head import Head
from mrmotion.scans.scan import Scan

# Millimetres between the brain and the cut.
FACE_MARGIN = 10.0


def conformed(head: Head, preprocessing: Preprocessing) -> tuple[Scan, Scan]:
    """The scan and its brain mask: on the cube if there is a size, else on the scan's own grid."""
    if preprocessing.size:
        head = Cube(head, preprocessing.size).head()
    scan = defaced(head) if preprocessing.deface else head.scan
    with np.errstate(invalid="ignore"):
        if ((whole := scan.voxels.astype(np.int16)) == scan.voxels).all():
            scan = scan.with_voxels(whole)  # half the size on disk
    return orient_like(scan, head.source), orient_like(scan.with_voxels(head.mask), head.source)


def defaced(head: Head) -> Scan:
    # Quickshear cuts along the first edge of the brain's lower hull. On a smooth mask that edge is short and
    # steep, and would spare the face, so the mask is made to begin at the long edge under the frontal lobe.
    width, *sides = head.mask.shape
    # It takes the profile to be square.
    brain = window(head.mask[:, ::-1].astype(np.uint8), (0, 0, 0), (width, max(sides), max(sides)))
    corners = quickshear.convex_hull(quickshear.edge_mask(brain))
    backward, upward = np.diff(corners)
    brain[:, : corners[0, (backward * -upward).argmax()]] = 0

    ones, trimmed = (
        nibabel.Nifti1Image(each, np.diag([1, -1, 1, 1])) for each in (np.ones_like(brain), brain)
    )
    kept = quickshear.quickshear(ones, trimmed, FACE_MARGIN / head.scan.spacing[2]).dataobj
    kept = window(np.asarray(kept, bool), (0, 0, 0), head.mask.shape)[:, ::-1]
    return head.scan.with_voxels(head.scan.voxels * (kept | head.mask))


def tissue_means(brain: np.ndarray) -> np.ndarray:
    """Of fluid, grey and white matter, as three clusters of a brain's values."""
    sample = brain[:: max(len(brain) // 50_000, 1), None]
    start = np.percentile(sample, [5, 40, 85])[:, None]
    return np.sort(KMeans(3, init=start, n_init=1).fit(sample).cluster_centers_.ravel())


def least_squares_factor(brain: np.ndarray, standard: np.ndarray) -> float:
    """What brings a brain's tissue means closest to the ``standard`` ones (Reinhold et al. 2019)."""
    means = tissue_means(brain)
    return float(means @ standard / (means @ means))
