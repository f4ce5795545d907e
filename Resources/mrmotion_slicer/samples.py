"""The bundled head, as Slicer's sample data."""

from pathlib import Path
from typing import Any

import slicer

from mrmotion import samples
from mrmotion_slicer.volumes import Node

SAMPLES = {"MRMotionStill": Path(samples.STILL), "MRMotionMoved": Path(samples.MOVED)}


def loadSample(name: str) -> Node:
    """Load "MRMotionStill", or "MRMotionMoved": the same head with simulated nodding."""
    return slicer.util.loadVolume(str(SAMPLES[name]), {"name": name})


def registerSamples(icons: Path) -> None:
    import SampleData

    for name, path in SAMPLES.items():
        SampleData.SampleDataLogic.registerCustomSampleDataSource(
            category="MRMotion",
            sampleName=name,
            uris=path.as_uri(),
            fileNames=path.name,
            nodeNames=name,
            thumbnailFileName=str(icons / f"{name}.png"),
            customDownloader=_load,
        )


def _load(source: Any) -> None:
    loadSample(source.nodeNames[0])
