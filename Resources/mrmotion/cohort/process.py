"""Checking or correcting one scan of a cohort, and writing its files."""

from pathlib import Path

import numpy as np

from mrmotion.cohort.derivatives import write_json
from mrmotion.cohort.record import Record
from mrmotion.cohort.task import Row, Task
from mrmotion.dhogm.check import check
from mrmotion.dhogm.result import Check
from mrmotion.errors import MRMotionError
from mrmotion.mamoc.result import Correction
from mrmotion.scans.files import atomic_write
from mrmotion.scans.formats import is_dicom_source
from mrmotion.scans.io import load_compact, naming, save_scan

LEFT_ALONE = {"status": "left_alone", "message": "No visible motion, so it was left alone."}


def process(task: Task) -> Row:
    """The scan's row. Whatever goes wrong costs only that row."""
    try:
        with naming(task.file):
            return {"path": task.source.path, **_result(task)}
    except MRMotionError as error:
        return task.failure(str(error))
    except Exception as error:
        return task.failure(f"It failed unexpectedly ({type(error).__name__}: {error}). Please report this.")


def save_map(checked: Check, path: Path) -> None:
    """Viewers disagree on NaN, so in a file the map is zero outside the brain."""
    drawn = checked.motion_map()
    save_scan(drawn.with_voxels(np.nan_to_num(drawn.voxels)), path, description="DERIVED MRMotion motion map")


def save_series(done: Correction, source: Path, folder: Path) -> None:
    from mrmotion.scans.dicom import find_series
    from mrmotion.scans.dicom_export import export_dicom

    export_dicom(done.corrected, find_series(source).files, folder, description=done.description)


def _result(task: Task) -> Row:
    settings = task.settings
    if task.folder is None:
        return check(task.file, model=settings.model, force=settings.force).to_dict(plots=False)
    record = Record(task)
    if (finished := record.finished()) is not None:
        return finished

    dicom = is_dicom_source(task.file)
    outputs = [task.picture, *[task.motion_map] * settings.maps]
    repairs = [task.series] if settings.dicom and dicom else [task.corrected, task.sidecar]
    record.require_free(outputs + repairs * (settings.command == "correct"))
    checked, done = _check_or_correct(task)
    result = checked.to_dict(plots=False)

    outputs += repairs if done else []
    record.claim(outputs)
    _save_picture(checked, task.picture)
    if settings.maps:
        save_map(checked, task.motion_map)
    if done:
        _save_correction(task, done, repairs[0])
        output = repairs[0].relative_to(task.folder).as_posix()
        result |= {"status": done.status, "message": done.message, "output": output}
    elif settings.command == "correct":
        result |= LEFT_ALONE
    if dicom:
        from mrmotion.scans.dicom import find_series

        result["site"] = str(find_series(task.file).headers[0].get("InstitutionName") or "")
    record.finish(outputs, result)
    return result


def _check_or_correct(task: Task) -> tuple[Check, Correction | None]:
    settings, scan = task.settings, load_compact(task.file)
    if settings.command == "check":
        return check(scan, model=settings.model, force=settings.force), None
    if settings.only_poor and (checked := check(scan, force=settings.force)).verdict == "good":
        return checked, None

    from mrmotion.mamoc.correct import correct

    options = ("model", "device", "passes", "keep", "always", "force")
    done = correct(scan, **{key: getattr(settings, key) for key in options})
    return done.check, done


def _save_correction(task: Task, done: Correction, output: Path) -> None:
    if output == task.series:
        save_series(done, task.file, output)
        return
    save_scan(done.corrected, output, description=done.description)
    head, root = done.check.head, task.source.root
    inside = root in task.file.parents
    sidecar = {
        "Description": done.description,
        "Sources": [f"bids:raw:{task.file.relative_to(root).as_posix()}" if inside else task.file.as_uri()],
        "SkullStripped": bool(np.count_nonzero(head.scan.voxels) < 1.4 * np.count_nonzero(head.mask)),
        "MRMotion": {"Status": done.status, "Settings": done.settings, "Provenance": task.provenance},
    }
    write_json(task.sidecar, sidecar)


def _save_picture(checked: Check, path: Path) -> None:
    from mrmotion.report.pictures import thumbnail

    with atomic_write(path) as partial:
        thumbnail(checked).save(partial, "webp", quality=60)
