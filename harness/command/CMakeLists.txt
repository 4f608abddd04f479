# The command has its own copy of the server, so it runs from wherever it is installed.
file(GLOB sources CONFIGURE_DEPENDS *.c)
zksim_objects(zksim_command ${sources})
target_include_directories(zksim_command PRIVATE ../include)
target_compile_definitions(zksim_command PRIVATE ZKSIM_VERSION="${PROJECT_VERSION}")
add_executable(zksim-command)
target_link_libraries(zksim-command PRIVATE zksim_command zksim_page jansson ${server_parts})
set_target_properties(zksim-command PROPERTIES OUTPUT_NAME zksim EXPORT_NAME command
                                               RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

install(TARGETS zksim-command EXPORT zksim-targets)
