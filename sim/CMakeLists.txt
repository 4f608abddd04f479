# The folders of sim/ are object libraries; harness/ joins them into what is installed.

# zksim_objects(NAME file...): sources that include each other from the top of the project, and export nothing.
function(zksim_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden)
endfunction()

foreach(folder zookeeper)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  zksim_objects(zksim_${folder} ${sources})
endforeach()
