"""Putting a check's result into the panel's widgets."""

from collections.abc import Sequence
from typing import Any

import qt
from slicer.i18n import tr as _

VERDICT_ICON_SIZE = 40


def headline(result: dict[str, Any]) -> str:
    return {"none": _("No visible motion"), "mild": _("Mild motion"), "severe": _("Severe motion")}[
        result["grade"]
    ]


def drawResult(ui: Any, result: dict[str, Any], icons: str) -> None:
    from mrmotion.report.plots import band_plot, histogram_plot
    from mrmotion.report.scan_page import percent

    verdicts = {"good": _("good"), "poor": _("poor")}
    icon = qt.QIcon(f"{icons}/MRMotionGrade-{result['grade']}.svg")  # each grade has its own shape
    ui.verdictIcon.setPixmap(icon.pixmap(qt.QSize(VERDICT_ICON_SIZE, VERDICT_ICON_SIZE)))
    ui.verdictLabel.text = headline(result)
    ui.confidenceLabel.text = _("Verdict: {verdict}, with {confidence} confidence").format(
        verdict=verdicts[result["verdict"]], confidence=percent(result["confidence"])
    )
    ui.adviceLabel.text = result["advice"]
    ui.forcedLabel.visible = result["options"]["force"]
    ui.correctButton.visible = result["verdict"] == "poor"

    encoding, published = result["encoding"], result["dhogm"]
    ui.reasonsLabel.text = "\n".join(f"• {reason}" for reason in result["reasons"])
    ui.bandsTitle.text = _("Damage along the phase-encode direction ({name}):").format(name=encoding["name"])
    bands = band_plot(encoding["profile"], ends=(_("coarse detail"), _("fine detail")), limit=_("limit"))
    ui.bandsPlot.setPixmap(_pixmap(bands))
    ui.histogramPlot.setPixmap(
        _pixmap(histogram_plot(published["histogram"], ends=(_("flat"), _("sharp edges"))))
    )
    ui.publishedLabel.text = _(
        "DHoGM as published: {fused}. 2D: {slices}. 3D: {cuboids}, with a score of {score:.2f} against a "
        "threshold of {threshold:.2f}. That threshold does not carry between scanners, so it can disagree "
        "with the verdict above."
    ).format(
        fused=verdicts[published["verdict"]],
        slices=verdicts[published["verdict_2d"]],
        cuboids=verdicts[published["verdict_3d"]],
        score=published["score_3d"],
        threshold=published["threshold_3d"],
    )


def drawRegions(table: Any, regions: Sequence[dict[str, Any]]) -> None:
    table.clearSelection()
    fillTable(table, [(region["name"], f"{region['score']:.2f}") for region in regions])
    table.scrollToTop()


def fillTable(table: Any, rows: Sequence[Sequence[str]]) -> None:
    table.rowCount = len(rows)
    for row, texts in enumerate(rows):
        for column, text in enumerate(texts):
            if item := table.item(row, column):
                item.setText(text)
            else:
                table.setItem(row, column, qt.QTableWidgetItem(text))


def _pixmap(picture: Any) -> Any:
    from mrmotion.report.pictures import encode

    pixmap = qt.QPixmap()
    pixmap.loadFromData(encode(picture))
    return pixmap
