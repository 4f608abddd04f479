# A user's project in C. The test adds manual.cmake and first.c, from the manual.
cmake_minimum_required(VERSION 3.21)
project(user C)

# Settings with which zksim itself could not be built.
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_UNITY_BUILD ON)

include(manual.cmake)

add_executable(table table.c)
target_link_libraries(table PRIVATE zksim::zksim)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/rows")
zksim_discover_scenarios(table TEST_PREFIX table. WORKING_DIRECTORY rows EXTRA_ARGS "plain row" "plain*"
                         PROPERTIES LABELS rows ENVIRONMENT "ZKSIM_JOBS=1;ZKSIM_SEEDS=7")

foreach(library recipes recipes-static)
  add_executable(with-${library} production.c)
  target_link_libraries(with-${library} PRIVATE zksim::${library} zksim::server)
  add_test(NAME ${library} COMMAND with-${library})
endforeach()

add_test(NAME command COMMAND zksim::command --version)
add_dependencies(table zksim::command)
