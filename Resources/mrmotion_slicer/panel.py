"""What the two modules' panels have in common: the input, the settings, messages and the report."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import qt
import slicer
from slicer.i18n import tr as _
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleWidget

from mrmotion.errors import MRMotionError
from mrmotion_slicer import views
from mrmotion_slicer.failures import explain
from mrmotion_slicer.reporting import saveReport
from mrmotion_slicer.volumes import ROLE, SCALAR, Node, hasVoxels
from mrmotion_slicer.watcher import watcher
from mrmotion_slicer.wrapping import TallEnough

SETTINGS_PARAMETER = "settings.v1"
CHANGE_SIGNALS = {
    "checked": "toggled",
    "currentIndex": "currentIndexChanged",
    "currentPath": "currentPathChanged",
    "value": "valueChanged",
}


class Panel(ScriptedLoadableModuleWidget):
    """A panel is drawn from the scene by `refresh`, after every change, and keeps no result of its own.

    Its .ui file has an inputSelector, messageLabel, reportButton and identifyCheckBox.
    """

    SETTINGS: ClassVar[dict[str, str]]
    """The widgets whose values are saved with the scene, and the property that holds each."""
    logic: Any

    def setup(self) -> None:
        ScriptedLoadableModuleWidget.setup(self)
        form = slicer.util.loadUI(self.resourcePath(f"UI/{self.moduleName}.ui"))
        self.layout.addWidget(form)
        self._form, self._tallEnough = form, TallEnough(form)
        form.installEventFilter(self._tallEnough)
        self.ui = slicer.util.childWidgetVariables(form)
        self.volume: Node = None
        self._onScreen: Node = None
        self._restoring = False
        self._defaults, self._stored = self._settings(), ""
        for name, attribute in self.SETTINGS.items():
            getattr(getattr(self.ui, name), CHANGE_SIGNALS[attribute]).connect(self._onSettingChanged)
        self.ui.inputSelector.setMRMLScene(slicer.mrmlScene)
        self.ui.inputSelector.connect("currentNodeIDChanged(QString)", self._onInputChanged)
        self.ui.reportButton.connect("clicked()", self.onReport)
        self.say("")
        watcher().listeners.append(self.refresh)

    def cleanup(self) -> None:
        watcher().listeners.remove(self.refresh)
        self._form.removeEventFilter(self._tallEnough)

    def enter(self) -> None:
        self._onScreen = None
        self.refresh()

    @property
    def isEntered(self) -> bool:
        return self.parent.isEntered

    @property
    def isBusy(self) -> bool:
        """Whether work is under way, during which the input stays as it is."""
        raise NotImplementedError

    def draw(self) -> None:
        """Bring the widgets into line with ``self.volume`` and the scene."""
        raise NotImplementedError

    def showInViews(self) -> None:
        """Show ``self.volume``, with its result if it has one."""
        raise NotImplementedError

    def refresh(self) -> None:
        self._syncSettings()
        selector = self.ui.inputSelector
        ours = [each.GetID() for each in slicer.util.getNodesByClass(SCALAR) if each.GetAttribute(ROLE)]
        selector.sortFilterProxyModel().hiddenNodeIDs = ours
        selector.enabled = not self.isBusy

        onScreen = views.volumeOnScreen()
        if onScreen is not self._onScreen and not self.isBusy:
            self._onScreen = onScreen
            if onScreen:
                selector.setCurrentNode(onScreen)
        chosen = selector.currentNode() if hasVoxels(selector.currentNode()) else None
        if chosen is not self.volume:
            self.volume = chosen
            self.say("")
            if chosen and chosen is not onScreen and self.isEntered:
                self.showInViews()
        self.draw()

    def select(self, volume: Node) -> None:
        """Make ``volume`` the input, as if the user had chosen it."""
        self.refresh()
        self.ui.inputSelector.setCurrentNode(volume)
        self.refresh()

    def say(self, text: str) -> None:
        """Messages stand in the panel, where they can be read and copied, and not in pop-ups."""
        self.ui.messageLabel.text = text
        self.ui.messageLabel.visible = bool(text)

    @contextmanager
    def explainingErrors(self) -> Iterator[None]:
        self.say("")
        try:
            yield
        except Exception as error:
            self.say(str(explain(error)))

    def onReport(self) -> None:
        with self.explainingErrors():
            volume = self.volume
            if path := self.askFileName(
                _("Save report"), "motion-report", _("Web page (*.html)"), (".html",)
            ):
                with slicer.util.WaitCursor():
                    saveReport(volume, path, identify=self.ui.identifyCheckBox.checked)
                self.say(_("Saved the report as {path}").format(path=path))

    def askFileName(self, title: str, stem: str, filters: str, suffixes: tuple[str, ...]) -> Path | None:
        name = qt.QFileDialog.getSaveFileName(self.parent, title, stem + suffixes[0], filters)
        if not name or name.lower().endswith(suffixes):
            return Path(name) if name else None
        path = Path(name + suffixes[0])
        if path.exists():  # the dialog has asked only about the name as typed
            raise MRMotionError(
                _("{path} exists. Choose another name, or that file itself.").format(path=path)
            )
        return path

    def onSettingChanged(self) -> None:
        """Called when the user has changed one of the ``SETTINGS``."""

    def _onInputChanged(self) -> None:
        watcher().schedule()  # the selector also fires in the middle of adding and removing nodes

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(getattr(self.ui, name), attribute) for name, attribute in self.SETTINGS.items()}

    def _onSettingChanged(self) -> None:
        if not self._restoring:
            self._storeSettings()
            self.onSettingChanged()

    def _storeSettings(self) -> None:
        self._stored = json.dumps(self._settings())
        self.logic.getParameterNode().SetParameter(SETTINGS_PARAMETER, self._stored)

    def _syncSettings(self) -> None:
        """Take the scene's settings if they are new, as after opening or closing one."""
        stored = self.logic.getParameterNode().GetParameter(SETTINGS_PARAMETER)
        if stored != self._stored:
            values = {**self._defaults, **json.loads(stored or "{}")}
            self._restoring = True
            try:
                for name, attribute in self.SETTINGS.items():
                    setattr(getattr(self.ui, name), attribute, values[name])
            finally:
                self._restoring = False
        self._storeSettings()  # a path box sends no signal when it is cleared
