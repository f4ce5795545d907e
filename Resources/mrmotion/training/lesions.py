"""Lesions painted into the brain, so that the network learns to leave them be."""

import numpy as np

# A tissue's least and greatest brightness, and the most lesions that it gets.
WHITE_MATTER = [(0.75, np.inf, 160)]
BOTH_TISSUES = [(0.75, np.inf, 150), (0.45, 0.75, 90)]
# The least, usual and greatest contrast.
PLAIN, ENHANCING = (0.06, 0.13, 0.5), (0.3, 0.5, 1.5)


def random_lesions(
    rng: np.random.Generator, image: np.ndarray, brain: np.ndarray, spacing: np.ndarray, diverse: bool
) -> np.ndarray:
    """What to add to a slab: spots of 2 to 12 mm, faint or plain, and mostly dark.

    They lie in white matter. ``diverse`` ones lie in grey matter too, more are bright, and some enhance.
    """
    shares = np.ones_like(image)
    coarse = image[::3, ::3, ::3] * brain[::3, ::3, ::3]
    places = [
        rng.permutation(3 * np.argwhere((coarse > least) & (coarse <= greatest)))[: rng.integers(most)]
        for least, greatest, most in (BOTH_TISSUES if diverse else WHITE_MATTER)
    ]
    for place in np.concatenate(places):
        radii = np.exp(rng.triangular(0, 0.3, 1.7) + rng.normal(size=3) * 0.15) / spacing
        box = tuple(
            slice(max(int(p - r) - 2, 0), min(int(p + r) + 3, n))
            for p, r, n in zip(place, radii, image.shape, strict=True)
        )
        distance = np.sqrt(
            sum(((g - p) / r) ** 2 for g, p, r in zip(np.ogrid[box], place, radii, strict=True))
        )
        inside = np.clip(0.5 + (1 - distance) * radii.mean() / rng.uniform(0.3, 1.8), 0, 1)
        shares[box] *= 1 + inside * _contrast(rng, diverse)
    return image * (shares - 1)


def _contrast(rng: np.random.Generator, diverse: bool) -> float:
    contrast = rng.triangular(*PLAIN) * rng.choice([-1, 1], p=[0.62, 0.38] if diverse else [0.8, 0.2])
    return rng.triangular(*ENHANCING) if diverse and contrast > 0 and rng.random() < 0.21 else contrast
