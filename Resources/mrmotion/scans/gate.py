"""What cannot be judged, and why. Each test leans to judging: refusing a real T1w is the worse fault."""

import numpy as np

from mrmotion.errors import MRMotionError
from mrmotion.scans.contrast import measure_contrast
from mrmotion.scans.coverage import shortest_taper
from mrmotion.scans.scan import Scan
from mrmotion.scans.survey import Survey

MAX_VOXEL_MM = 2.1
MIN_TAPER = 0.11
# Until it is myelinated, an infant's white matter is no brighter than grey in a T1w. So the smaller the brain
# (in millilitres), the brighter its cortex may be.
_CORTEX_LIMITS = {600: 1.4, 800: 1.06, 1000: 1.005}


def require_t1_brain(scan: Scan, found: Survey, source: Scan) -> None:
    """Raise an error that names every cause, unless the scan is a 3D T1w of most of a brain.

    ``scan`` has its air at zero, and ``source`` has the values as they were given.
    """
    causes = [_content(scan, found, source)]
    if (side := scan.spacing.max()) > MAX_VOXEL_MM + 1e-3:
        causes.append(
            f"Its slices are too thick: a voxel side is {side:.3g} mm, and the limit is {MAX_VOXEL_MM} mm."
        )
    if any(causes):
        advice = (
            "Give a 3D T1w scan of the whole brain, or force it (--force) for a result that may mean nothing."
        )
        raise MRMotionError(" ".join([*filter(None, causes), advice]))


def _content(scan: Scan, found: Survey, source: Scan) -> str | None:
    if _is_ct(source.voxels):
        return "It looks like a CT scan: its values are Hounsfield units."
    if _is_label_map(scan):
        return "It looks like a label map, a mask or a drawn phantom: it is made of patches of one value."
    if not found.has_brain:
        return "It holds no brain, or most of it is missing: it may be a spine, a phantom or a slab."
    contrast = measure_contrast(scan, found)
    if contrast.brightest - contrast.darkest < 0.09:
        return "It shows no grey and white matter, so it is no brain: it may be a phantom."
    if contrast.brightest > max(1.25, 1 + 1.4 * (1 - contrast.darkest)):
        return "It looks T2-weighted, not T1-weighted: fluid is brighter than the brain."
    if contrast.cortex > np.interp(found.millilitres, list(_CORTEX_LIMITS), list(_CORTEX_LIMITS.values())):
        return "It looks like a FLAIR (or T2 or PD), not a T1w: grey matter is brighter than white."
    if shortest_taper(found) < MIN_TAPER:
        return "Much of the brain is missing: the field of view or a mask cuts it off."
    return None


def _is_ct(voxels: np.ndarray) -> bool:
    """Air at -1000, and soft tissue in a narrow peak just above water. Some files store both 1024 higher."""
    sample = voxels[::3, ::3, ::3]
    for water in (0, 1000, 1024):
        air, body = sample < water - 900, sample[sample > water - 900] - water
        soft = np.count_nonzero((body > -20) & (body < 90))
        if air.mean() > 0.05 and soft > 0.3 * body.size and np.count_nonzero(body > 600) > 0.03 * soft:
            return True
    return False


def _is_label_map(scan: Scan) -> bool:
    """Whether many voxels have exactly the value of those 2 mm away, which noise forbids in a scan."""
    steps = np.maximum(np.round(2 / scan.spacing), 2).astype(int)
    sample = np.ascontiguousarray(scan.voxels[:: steps[0], :: steps[1], :: steps[2]])
    values, counts = np.unique(sample, return_counts=True)
    if len(values) <= 16:
        return True
    # Air may be flat, and white matter after FreeSurfer: leave out the dark and the two commonest values.
    commonest = values[np.argsort(counts)[-2:]]
    counted = (sample != commonest[0]) & (sample != commonest[1])
    counted &= sample > values[0] + 0.1 * (values[-1] - values[0])
    same = [np.count_nonzero(counted & (sample == np.roll(sample, 1, axis))) for axis in range(3)]
    return bool(min(same) > 0.4 * counted.sum() > 400)
