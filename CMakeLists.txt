cmake_minimum_required(VERSION 3.20...3.28 FATAL_ERROR)

project(MRMotion)

# Before submitting to the catalogue, put the repository's owner here and in MRMotion.json.
set(EXTENSION_HOMEPAGE "https://github.com/OWNER/MRMotion")
set(EXTENSION_ICONURL "https://raw.githubusercontent.com/OWNER/MRMotion/main/docs/images/icon.png")
set(EXTENSION_SCREENSHOTURLS "https://raw.githubusercontent.com/OWNER/MRMotion/main/docs/images/slicer-check.png https://raw.githubusercontent.com/OWNER/MRMotion/main/docs/images/slicer-correct.png")
set(EXTENSION_CONTRIBUTORS "The MRMotion contributors")
set(EXTENSION_DESCRIPTION "Tells whether the head moved during a T1-weighted brain MRI scan, and makes a copy with less motion artifact.")
set(EXTENSION_DEPENDS "PyTorch")
set(EXTENSION_LICENSE_FILE "${CMAKE_CURRENT_SOURCE_DIR}/LICENSE")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(DHoGMSlicer)
add_subdirectory(MAMOCSlicer)

# The packages that both modules share, with the weights and the sample head. They keep their place under
# Resources/, where Slicer does not mistake their files for modules.
file(GLOB_RECURSE SHARED_FILES RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS
  Resources/mrmotion/*
  Resources/mrmotion_slicer/*
  )
list(FILTER SHARED_FILES EXCLUDE REGEX "__pycache__")
set(SHARED_SCRIPTS ${SHARED_FILES})
list(FILTER SHARED_SCRIPTS INCLUDE REGEX "\\.py$")
list(FILTER SHARED_FILES EXCLUDE REGEX "\\.py$")
slicerMacroBuildScriptedModule(
  NAME MRMotionShared
  SCRIPTS ${SHARED_SCRIPTS}
  RESOURCES ${SHARED_FILES}
  )

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
