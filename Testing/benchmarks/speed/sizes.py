"""Each step's CPU time, and the memory that it adds at its peak, from a 2 mm head to a 0.4 mm one."""

import re
import resource
import tempfile
from pathlib import Path

import slicer

import mrmotion
from benchmarks.speed.head import head_at
from benchmarks.speed.timing import print_table
from dicom_series import write_series
from host.application import Application
from mrmotion.cohort.allocator import return_freed_memory
from mrmotion.scans.dicom_export import export_dicom
from mrmotion.scans.head import examine

SPACINGS = (2, 1, 0.7, 0.4)
ROOT = Path(__file__).parents[3]


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def user_seconds():
    """The kernel's time is left out: on a virtual machine, what a fresh page costs varies severalfold."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_utime


def cost(work, *arguments, **options):
    return_freed_memory()  # or a step would hide in what an earlier one freed
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before, start = megabytes("VmRSS"), user_seconds()
    assert work(*arguments, **options) is not False
    return f"{user_seconds() - start:.2f} s, {round(megabytes('VmHWM') - before)} MB"


def in_the_core(scan, folder):
    mrmotion.save_scan(scan, path := folder / "head.nii.gz")
    yield "Reading `.nii.gz`", cost(mrmotion.load_scan, path)
    yield "Masking and the gate", cost(examine, scan)
    yield "The whole check, from the file", cost(mrmotion.check, path)
    files, floats = write_series(scan, folder / "series"), mrmotion.load_scan(scan)
    yield "Reading DICOM", cost(mrmotion.load_scan, folder / "series")
    yield "DICOM export", cost(export_dicom, floats, files, folder / "derived")


def in_slicer(scan, folder):
    logic = slicer.util.getModuleLogic("DHoGMSlicer")
    volume = slicer.util.addVolumeFromArray(scan.voxels.T, scan.affine, "head")
    logic.check(volume)
    yield "Save report", cost(logic.saveReport, volume, folder / "report.html")
    yield "Saving the checked scene", cost(slicer.mrmlScene.WriteToMRB, str(folder / "scene.mrb"))
    slicer.mrmlScene.Clear(0)


def costs(spacing):
    scan = head_at(spacing)
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:
        steps = [*in_the_core(scan, Path(folder)), *in_slicer(scan, Path(folder))]
    return {"Voxels": f"{scan.voxels.size / 1e6:.1f} million", **dict(steps)}


if __name__ == "__main__":
    app = Application([ROOT / "DHoGMSlicer"], Path("sizes-home").absolute())
    app.select("DHoGMSlicer")
    costs(SPACINGS[0])  # so that no step pays for an import
    columns = [costs(spacing) for spacing in SPACINGS]
    app.quit()
    print_table(
        ["Step", *(f"{spacing} mm" for spacing in SPACINGS)],
        [(step, *(column[step] for column in columns)) for step in columns[0]],
    )
