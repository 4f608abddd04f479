set(public_headers "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
                   "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")

add_subdirectory(page)

# libzksim.a: the simulator and the harness as one object, in which only the API and the interposers are global.
#
# The interposers must be in the executable, or a sanitizer's would win. One member means that a program that
# calls zksim at all gets every one of them, and the rest is there because it is all that they ever call.
file(GLOB sources CONFIGURE_DEPENDS api/*.c sweep/*.c replay/*.c report/*.c)
zksim_objects(zksim_harness ${sources})
target_include_directories(zksim_harness PRIVATE include)
target_compile_options(zksim_harness PRIVATE -U_FORTIFY_SOURCE "-idirafter${ZKSIM_BACKTRACE_INCLUDE}")
zksim_join_objects(zksim-core OUTPUT_NAME zksim ARCHIVES "${ZKSIM_BACKTRACE_LIBRARY}"
                   OBJECTS zksim_harness zksim_page zksim_libc zksim_runtime zksim_world zksim_zookeeper)
target_include_directories(zksim-core INTERFACE ${public_headers})
target_link_libraries(zksim-core INTERFACE md jansson)
target_link_options(zksim-core INTERFACE "LINKER:-u,zksim_run")
set_target_properties(zksim-core PROPERTIES EXPORT_NAME core)
add_library(zksim::core ALIAS zksim-core)

add_library(zksim INTERFACE)
target_link_libraries(zksim INTERFACE zksim-core zookeeper_mt)
target_compile_definitions(zksim INTERFACE THREADED)
add_library(zksim::zksim ALIAS zksim)

# libzksim-server.so: the ensemble on real sockets. It interposes nothing.
zksim_objects(zksim_server server/server.c)
target_include_directories(zksim_server PRIVATE include)
set(server_parts zksim_server zksim_tcp zksim_world zksim_zookeeper md ${ZKSIM_UV_LINK_LIBRARIES} Threads::Threads)
add_library(zksim-server SHARED)
target_link_libraries(zksim-server PRIVATE ${server_parts})
target_include_directories(zksim-server INTERFACE ${public_headers})
set_target_properties(zksim-server PROPERTIES EXPORT_NAME server VERSION ${PROJECT_VERSION} SOVERSION 0)
add_library(zksim::server ALIAS zksim-server)

# The command has its own copy of that, so it runs from wherever it is installed.
file(GLOB sources CONFIGURE_DEPENDS command/*.c)
zksim_objects(zksim_command ${sources})
target_include_directories(zksim_command PRIVATE include)
target_compile_definitions(zksim_command PRIVATE ZKSIM_VERSION="${PROJECT_VERSION}")
add_executable(zksim-command)
target_link_libraries(zksim-command PRIVATE zksim_command zksim_page jansson ${server_parts})
set_target_properties(zksim-command PROPERTIES OUTPUT_NAME zksim EXPORT_NAME command
                                               RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

install(TARGETS zksim zksim-core zksim-server zksim-command EXPORT zksim-targets)
install(DIRECTORY include/ TYPE INCLUDE)
zksim_install_pkg_config(zksim)
zksim_install_pkg_config(zksim-core)
zksim_install_pkg_config(zksim-server)

if(ZKSIM_BUILD_TESTS)
  add_subdirectory(tests)
  add_subdirectory(server/tests)
endif()
