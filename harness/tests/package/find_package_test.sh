#!/usr/bin/env bash
# Builds the users' projects against an installed zksim, through find_package.
# usage: find_package_test.sh PREFIX
# shellcheck source=harness/tests/package/projects.sh
source "$(dirname "$0")/projects.sh"
copy_projects "find_package(zksim"

succeeds cmake -S c -B "c build" -G Ninja -DCMAKE_PREFIX_PATH="$1"
echo "a program that has not been built is a test that fails"
fails ctest --test-dir "c build" --output-on-failure -L rows
expect "table.table_NOT_LISTED"
expect "/table has not been built"

succeeds cmake --build "c build"
check_c_project "c build"

echo "so is one that fails while it lists its scenarios, or has none"
fails env ZKSIM_SEEDS=many ctest --test-dir "c build" --output-on-failure -L rows
expect "/table failed with ZKSIM_LIST=1"
expect 'ZKSIM_SEEDS is "many"'
echo "zksim_discover_scenarios(with-recipes)" >>c/CMakeLists.txt
succeeds cmake --build "c build"
fails ctest --test-dir "c build" --output-on-failure -R NOT_LISTED
expect "/with-recipes lists no scenario"

echo "a mistaken call is refused"
echo "zksim_discover_scenarios(table PREFIX x)" >>c/CMakeLists.txt
fails cmake "c build"
expect "zksim_discover_scenarios takes TEST_PREFIX"

echo "where a build has several configurations, CTest is asked for one"
copy_projects "find_package(zksim"
succeeds cmake -S c -B several -G "Ninja Multi-Config" -DCMAKE_PREFIX_PATH="$1"
succeeds cmake --build several --config Release --target first
succeeds ctest --test-dir several -C Release --no-tests=error -R a_dead_process
fails ctest --test-dir several
expect "ctest needs -C"

succeeds cmake -S cpp -B cpp-build -G Ninja -DCMAKE_PREFIX_PATH="$1"
succeeds cmake --build cpp-build
check_cpp_project cpp-build
