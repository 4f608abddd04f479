# Finds what zksim is built on.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ZKSIM_MD REQUIRED libmd)
pkg_check_modules(ZKSIM_JANSSON REQUIRED jansson)
pkg_check_modules(ZKSIM_UV REQUIRED libuv)
find_path(ZKSIM_UTHASH_INCLUDE uthash.h REQUIRED)

# The client has no .pc file.
find_path(ZKSIM_ZOOKEEPER_INCLUDE zookeeper/zookeeper.h REQUIRED)
find_library(ZKSIM_ZOOKEEPER_MT zookeeper_mt REQUIRED)
cmake_path(GET ZKSIM_ZOOKEEPER_MT PARENT_PATH ZKSIM_ZOOKEEPER_FOLDER)
include_directories(SYSTEM ${ZKSIM_UTHASH_INCLUDE} ${ZKSIM_ZOOKEEPER_INCLUDE} ${ZKSIM_MD_INCLUDE_DIRS}
                    ${ZKSIM_JANSSON_INCLUDE_DIRS})

# libbacktrace ships with gcc, also for builds with clang.
execute_process(COMMAND gcc -print-file-name= OUTPUT_VARIABLE gcc_folder OUTPUT_STRIP_TRAILING_WHITESPACE)
find_path(ZKSIM_BACKTRACE_INCLUDE backtrace.h HINTS "${gcc_folder}/include" REQUIRED)
find_library(ZKSIM_BACKTRACE_LIBRARY libbacktrace.a HINTS "${gcc_folder}" REQUIRED)
