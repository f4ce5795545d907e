set(MODULE_NAME DHoGMSlicer)

slicerMacroBuildScriptedModule(
  NAME ${MODULE_NAME}
  SCRIPTS
    ${MODULE_NAME}.py
    ${MODULE_NAME}Lib/__init__.py
    ${MODULE_NAME}Lib/logic.py
    ${MODULE_NAME}Lib/results.py
    ${MODULE_NAME}Lib/selftest.py
    ${MODULE_NAME}Lib/widget.py
  RESOURCES
    Resources/Icons/MRMotionGrade-mild.svg
    Resources/Icons/MRMotionGrade-none.svg
    Resources/Icons/MRMotionGrade-severe.svg
    Resources/Icons/MRMotionMoved.png
    Resources/Icons/MRMotionStill.png
    Resources/Icons/${MODULE_NAME}.png
    Resources/UI/${MODULE_NAME}.ui
  WITH_GENERIC_TESTS
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT ${MODULE_NAME}.py)
endif()
