"""The split into people to train on and people to test on."""

import hashlib
from collections.abc import Iterable, Mapping

from mrmotion.training.preparation.listing import dataset_of


def split_people(
    people: Iterable[str], *, seed: int, test_percent: int, earlier: Mapping[str, str]
) -> dict[str, str]:
    """``train`` or ``test`` for each, drawn within each data set. Nobody placed ``earlier`` changes sides."""
    sides = dict(earlier)
    new = sorted(
        set(people) - set(sides), key=lambda person: hashlib.sha256(ascii((seed, person)).encode()).digest()
    )
    for dataset in sorted({dataset_of(person) for person in new}):
        placed = [side for person, side in sides.items() if dataset_of(person) == dataset]
        waiting = [person for person in new if dataset_of(person) == dataset]
        wanted = round((len(placed) + len(waiting)) * test_percent / 100) - placed.count("test")
        sides |= {person: "test" if index < wanted else "train" for index, person in enumerate(waiting)}
    return sides
