"""Lesions painted into white matter, so that the network learns to leave them be."""

import numpy as np

MOST_LESIONS = 160


def random_lesions(
    rng: np.random.Generator, image: np.ndarray, brain: np.ndarray, spacing: np.ndarray
) -> np.ndarray:
    """What to add to a slab: spots of 2 to 12 mm, faint or plain, and mostly dark."""
    shares = np.ones_like(image)
    places = 3 * np.argwhere(brain[::3, ::3, ::3] & (image[::3, ::3, ::3] > 0.75))
    for place in rng.permutation(places)[: rng.integers(MOST_LESIONS)]:
        radii = np.exp(rng.triangular(0, 0.3, 1.7) + rng.normal(size=3) * 0.15) / spacing
        box = tuple(
            slice(max(int(p - r) - 2, 0), min(int(p + r) + 3, n))
            for p, r, n in zip(place, radii, image.shape, strict=True)
        )
        distance = np.sqrt(
            sum(((g - p) / r) ** 2 for g, p, r in zip(np.ogrid[box], place, radii, strict=True))
        )
        inside = np.clip(0.5 + (1 - distance) * radii.mean() / rng.uniform(0.3, 1.8), 0, 1)
        shares[box] *= 1 + inside * rng.triangular(0.06, 0.13, 0.5) * rng.choice([-1, 1], p=[0.8, 0.2])
    return image * (shares - 1)
