# Gives users' projects the function that makes each scenario of a program its own CTest test.

# zksim_discover_scenarios(TARGET [TEST_PREFIX text] [WORKING_DIRECTORY folder] [EXTRA_ARGS argument...]
#                          [PROPERTIES name value...])
# It writes a script for CTest, which asks the program for its scenarios each time it starts.
function(zksim_discover_scenarios target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TEST_PREFIX;WORKING_DIRECTORY" "EXTRA_ARGS;PROPERTIES")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "zksim_discover_scenarios takes TEST_PREFIX, WORKING_DIRECTORY, EXTRA_ARGS and PROPERTIES "
                        "after the target, not: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "zksim_discover_scenarios: there is no target \"${target}\"")
  endif()
  get_filename_component(folder "${arg_WORKING_DIRECTORY}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")

  # One program may be discovered twice, with other settings.
  get_property(scripts DIRECTORY PROPERTY TEST_INCLUDE_FILES)
  list(LENGTH scripts number)
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/zksim-scenarios-${number}")
  file(GENERATE OUTPUT "${stem}-$<LOWER_CASE:$<CONFIG>>.cmake" CONTENT "\
include([==[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/zksim-add-scenarios.cmake]==])
zksim_internal_add_scenarios([==[${CMAKE_COMMAND}]==] [==[${target}]==] [==[$<TARGET_FILE:${target}>]==]
  [==[${arg_TEST_PREFIX}]==] [==[${folder}]==] [==[${arg_EXTRA_ARGS}]==] [==[${arg_PROPERTIES}]==])
")
  get_property(has_many_configurations GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(has_many_configurations)
    set(configuration "\${CTEST_CONFIGURATION_TYPE}")
  else()
    set(configuration "${CMAKE_BUILD_TYPE}")
  endif()
  file(WRITE "${stem}.cmake" "\
string(TOLOWER \"${configuration}\" zksim_configuration)
if(NOT EXISTS \"${stem}-\${zksim_configuration}.cmake\")
  message(FATAL_ERROR \"To list the scenarios of ${target}, ctest needs -C and a configuration of this build\")
endif()
include(\"${stem}-\${zksim_configuration}.cmake\")
")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${stem}.cmake")
endfunction()
