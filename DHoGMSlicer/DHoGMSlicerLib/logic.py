"""Check motion without its panel."""

from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

from mrmotion.errors import MRMotionError
from mrmotion.scans.files import PathLike
from mrmotion_slicer import compare, views
from mrmotion_slicer.checking import checkVolume
from mrmotion_slicer.failures import explain
from mrmotion_slicer.records import CheckRecord
from mrmotion_slicer.reporting import saveReport
from mrmotion_slicer.volumes import Node, acquiredVolumes


class DHoGMSlicerLogic(ScriptedLoadableModuleLogic):
    """In the Python console::

    logic = slicer.util.getModuleLogic("DHoGMSlicer")
    record = logic.check(getNode("MRMotionMoved"))
    print(record.result["verdict"], record.result["advice"])
    logic.show(record)
    """

    def check(self, volume: Node, *, model: str | None = None, force: bool = False) -> CheckRecord:
        """Judge a volume and keep the result in the scene, or raise `MRMotionError`."""
        return checkVolume(volume, model=model, force=force)

    def checkAll(self, *, model: str | None = None) -> dict[Node, CheckRecord | MRMotionError]:
        """Each acquired volume in the scene, with its result or the reason that it has none."""
        return {volume: self.tryCheck(volume, model=model) for volume in acquiredVolumes()}

    def tryCheck(self, volume: Node, *, model: str | None = None) -> CheckRecord | MRMotionError:
        try:
            return self.check(volume, model=model)
        except Exception as error:
            return MRMotionError(str(explain(error)))  # without the traceback, which holds the scan's arrays

    def find(self, volume: Node) -> CheckRecord | None:
        """The volume's result, unless it has changed since."""
        return CheckRecord.current(volume)

    def show(
        self, record: CheckRecord, *, published: bool = False, opacity: float = 0.3, outline: bool = False
    ) -> None:
        """Lay the map over the scan in the slice views."""
        compare.close()
        scores = record.volume("publishedMap" if published else "motionMap")
        views.overlay(scores, opacity, record.volume("mask") if outline else None)

    def jumpToRegion(self, record: CheckRecord, index: int, *, published: bool = False) -> None:
        """Move the views to one of the record's ``regions``, of which the first is the worst."""
        views.jumpTo(record.source, record.regions(published=published)[index]["centre"])

    def saveReport(self, volume: Node, path: PathLike, *, identify: bool = False) -> None:
        saveReport(volume, path, identify=identify)
