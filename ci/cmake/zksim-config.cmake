# What find_package(zksim) reads.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/zksim-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/zksim-discover-scenarios.cmake")
