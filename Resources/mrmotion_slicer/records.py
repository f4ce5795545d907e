"""Results, kept in the scene so that they are saved with it, each tied to the voxels that it is about."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import slicer

from mrmotion_slicer.volumes import Node, fingerprint, isUnchanged, removeVolume

FORMAT_VERSION = "1"
KIND = "MRMotion.Record"
SCRIPTED = "vtkMRMLScriptedModuleNode"


@dataclass(frozen=True)
class Record:
    """A view of one hidden node, which holds a result as JSON and refers to its volumes by role."""

    node: Node

    kind: ClassVar[str]
    pinned: ClassVar[tuple[str, ...]]
    """The volumes that must not have changed."""
    helpers: ClassVar[tuple[str, ...]]
    """The volumes that only illustrate the result, and go with it."""

    @classmethod
    def all(cls) -> list[Self]:
        return [
            cls(node) for node in slicer.util.getNodesByClass(SCRIPTED) if node.GetAttribute(KIND) == cls.kind
        ]

    @classmethod
    def latest(cls, source: Node) -> Self | None:
        """The result for this volume, even if it is out of date."""
        return next((record for record in cls.all() if source and record.source is source), None)

    @classmethod
    def current(cls, source: Node) -> Self | None:
        """The result for this volume as it is now."""
        record = cls.latest(source)
        return record if record and record.isCurrent else None

    @classmethod
    def add(cls, result: dict[str, Any], **volumes: Node) -> Self:
        """Store a result in place of its source's earlier one."""
        node = slicer.vtkMRMLScriptedModuleNode()
        node.SetName(f"MRMotion {cls.kind}")
        node.SetAttribute(KIND, cls.kind)
        node.SetParameter("version", FORMAT_VERSION)
        node.SetParameter("result", json.dumps(result))
        node.SetParameter(
            "fingerprints", json.dumps({role: fingerprint(volumes[role]) for role in cls.pinned})
        )
        if earlier := cls.latest(volumes["source"]):
            earlier.remove()
        slicer.mrmlScene.AddNode(node)
        for role, volume in volumes.items():
            node.SetNodeReferenceID(role, volume.GetID())
        return cls(node)

    @property
    def source(self) -> Node:
        return self.volume("source")

    @property
    def result(self) -> dict[str, Any]:
        return json.loads(self.node.GetParameter("result"))

    @property
    def isCurrent(self) -> bool:
        if self.node.GetParameter("version") != FORMAT_VERSION:
            return False
        before = json.loads(self.node.GetParameter("fingerprints"))
        return all(isUnchanged(self.volume(role), before[role]) for role in self.pinned)

    def volume(self, role: str) -> Node:
        return self.node.GetNodeReference(role)

    def helperVolumes(self) -> list[Node]:
        return [volume for role in self.helpers if (volume := self.volume(role))]

    def remove(self) -> None:
        for volume in self.helperVolumes():
            removeVolume(volume)
        slicer.mrmlScene.RemoveNode(self.node)


class CheckRecord(Record):
    """``result`` is the core's ``Check.to_dict()``, its published ``cuboids`` and the ``options`` given."""

    kind = "check"
    pinned = ("source",)
    helpers = ("motionMap", "publishedMap", "mask")

    @property
    def isCurrent(self) -> bool:
        return super().isCurrent and len(self.helperVolumes()) == len(self.helpers)

    def regions(self, *, published: bool = False) -> list[dict[str, Any]]:
        """The parts of either map, worst first, each with a ``name``, a ``centre`` and a ``score``."""
        return self.result["cuboids" if published else "regions"]


class CorrectionRecord(Record):
    """``result`` has the core's status, message, settings and description, and the options given.

    The corrected volume is the user's: it outlives this record, and its source.
    """

    kind = "correction"
    pinned = ("source", "corrected")
    helpers = ("difference", "uncertainty")

    @property
    def corrected(self) -> Node:
        return self.volume("corrected")

    @property
    def isCurrent(self) -> bool:
        return super().isCurrent and self.volume("difference") is not None


@contextmanager
def allOrNothing() -> Iterator[None]:
    """If the block fails, remove every volume that it added."""
    before = slicer.util.getNodesByClass("vtkMRMLVolumeNode")
    try:
        yield
    except BaseException:
        for volume in slicer.util.getNodesByClass("vtkMRMLVolumeNode"):
            if volume not in before:
                removeVolume(volume)
        raise
