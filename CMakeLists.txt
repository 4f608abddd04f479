cmake_minimum_required(VERSION 3.21)
project(zksim VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "A deterministic simulator and test harness for ZooKeeper coordination code")

option(ZKSIM_BUILD_TESTS "Build zksim's own tests and scenarios" ${PROJECT_IS_TOP_LEVEL})
option(ZKSIM_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ${PROJECT_IS_TOP_LEVEL})
# Assertions stay on in every build.
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -UNDEBUG $<$<BOOL:${ZKSIM_WERROR}>:-Werror>)

include(GNUInstallDirs)
include(ci/cmake/dependencies.cmake)
include(ci/cmake/objects.cmake)
include(ci/cmake/package.cmake)
if(ZKSIM_BUILD_TESTS)
  enable_testing()
  include(ci/cmake/tests.cmake)
endif()

add_subdirectory(sim)
add_subdirectory(harness)
add_subdirectory(recipes)
if(ZKSIM_BUILD_TESTS)
  add_subdirectory(scenarios)
  zksim_list_scenarios()
endif()
zksim_install_cmake_package()
