set(MODULE_NAME MAMOCSlicer)

slicerMacroBuildScriptedModule(
  NAME ${MODULE_NAME}
  SCRIPTS
    ${MODULE_NAME}.py
    ${MODULE_NAME}Lib/__init__.py
    ${MODULE_NAME}Lib/export.py
    ${MODULE_NAME}Lib/flicker.py
    ${MODULE_NAME}Lib/logic.py
    ${MODULE_NAME}Lib/outputs.py
    ${MODULE_NAME}Lib/results.py
    ${MODULE_NAME}Lib/selftest.py
    ${MODULE_NAME}Lib/widget.py
  RESOURCES
    Resources/Icons/${MODULE_NAME}.png
    Resources/UI/${MODULE_NAME}.ui
  WITH_GENERIC_TESTS
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT ${MODULE_NAME}.py)
endif()
