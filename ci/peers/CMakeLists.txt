# The C peer of ci/interop and ci/bench, on the same shared library that users link.
add_executable(peer contention.c peer.c recipes.c)
target_compile_definitions(peer PRIVATE _GNU_SOURCE)
target_link_libraries(peer PRIVATE zksim::recipes Threads::Threads)
