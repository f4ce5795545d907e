"""The extension as the catalogue builds and judges it."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from xml.etree import ElementTree

import pytest

from host.shipped import AVAILABLE, OnlyShipped

ROOT = Path(__file__).parents[2]
MODULES = ("DHoGMSlicer", "MAMOCSlicer")
SOURCES = [
    path for folder in (*MODULES, "Resources/mrmotion_slicer") for path in (ROOT / folder).rglob("*.py")
]

# Slicer's macros need a build tree of Slicer. These copy the same files to the same places.
SLICER_CONFIG = """
set(Slicer_USE_FILE "${CMAKE_CURRENT_LIST_DIR}/nothing.cmake")
set(Slicer_EXTENSION_GENERATE_CONFIG "${Slicer_USE_FILE}")
set(Slicer_EXTENSION_CPACK "${Slicer_USE_FILE}")
function(slicerMacroBuildScriptedModule)
  cmake_parse_arguments(MY "WITH_GENERIC_TESTS" "NAME" "SCRIPTS;RESOURCES" ${ARGN})
  foreach(file ${MY_SCRIPTS} ${MY_RESOURCES})
    if(EXISTS "${CMAKE_BINARY_DIR}/modules/${file}")
      message(FATAL_ERROR "Two modules have a ${file}")
    endif()
    configure_file("${file}" "${CMAKE_BINARY_DIR}/modules/${file}" COPYONLY)
  endforeach()
endfunction()
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    if not shutil.which("cmake"):
        pytest.skip("cmake is not installed")
    folder = tmp_path_factory.mktemp("built extension é")
    (folder / "SlicerConfig.cmake").write_text(SLICER_CONFIG)
    (folder / "nothing.cmake").touch()
    subprocess.run(["cmake", "-S", ROOT, "-B", folder / "build", f"-DSlicer_DIR={folder}"], check=True)
    return folder / "build" / "modules"


def files_under(folder):
    return {
        path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"
    }


def test_every_file_is_shipped(built):
    expected = {"Resources" / path for path in files_under(ROOT / "Resources")}
    for module in MODULES:
        expected |= files_under(ROOT / module) - {Path("CMakeLists.txt")}
    assert files_under(built) == expected


def test_self_tests_pass_in_the_built_layout(built, tmp_path):
    """With the real weights, nothing that Slicer does not ship, and another mrmotion installed."""
    pytest.importorskip("slicer_core")
    (tmp_path / "mrmotion").mkdir()
    (tmp_path / "mrmotion" / "__init__.py").write_text("raise SystemExit('not the bundled core')")
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, [tmp_path, ROOT / "Testing"]))}
    command = [sys.executable, "-m", "host", built]
    run = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=1200)
    assert run.returncode == 0, run.stderr
    assert "Ran 2 tests" in run.stderr


@pytest.mark.parametrize("name", ["torch", "nibabel", "tqdm"])
def test_self_tests_cannot_import(name):
    assert PathFinder.find_spec(name)
    assert not OnlyShipped.find_spec(name)


def test_module_code_imports_only_what_slicer_ships():
    imported = set()
    for node in (node for path in SOURCES for node in ast.walk(ast.parse(path.read_bytes()))):
        if isinstance(node, ast.Import):
            imported |= {alias.name.split(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported.add(node.module.split(".")[0])
    assert imported - AVAILABLE == {"PyTorchUtils"}  # whose absence is explained to the user
    assert "threading" not in imported


def test_translated_strings_are_literals():
    calls = [
        node
        for path in SOURCES
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call)
    ]
    texts = [call.args[0] for call in calls if getattr(call.func, "id", None) == "_"]
    assert texts
    assert all(isinstance(text, ast.Constant) for text in texts)


@pytest.mark.parametrize("module", MODULES)
def test_every_control_has_a_tooltip_and_no_style_sheet(module):
    form = ElementTree.parse(ROOT / module / "Resources" / "UI" / f"{module}.ui")
    passive = {"QWidget", "QFrame", "QLabel", "QProgressBar", "ctkCollapsibleButton"}
    controls = [widget for widget in form.iter("widget") if widget.get("class") not in passive]
    assert controls
    assert [each.get("name") for each in controls if each.find("property[@name='toolTip']") is None] == []
    assert form.find(".//property[@name='styleSheet']") is None


def test_catalogue_entry_agrees_with_cmake():
    cmake = (ROOT / "CMakeLists.txt").read_text()
    values = dict(re.findall(r'set\(EXTENSION_(\w+) "(.*)"\)', cmake))
    entry = json.loads((ROOT / (re.search(r"project\((\w+)\)", cmake)[1] + ".json")).read_text())
    assert entry["build_dependencies"] == values["DEPENDS"].split()
    assert entry["scm_url"] == values["HOMEPAGE"] + ".git"
    for url in (values["ICONURL"], *values["SCREENSHOTURLS"].split()):
        assert (ROOT / url.split(f"/{entry['scm_revision']}/")[1]).is_file()
