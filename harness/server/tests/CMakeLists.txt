foreach(name library misbehaving command)
  zksim_cmocka_program(server_${name}_test SOURCES ${name}_test.c support.c raw_client.c
                       LIBRARIES zksim::server zookeeper_mt Threads::Threads)
  target_compile_definitions(server_${name}_test PRIVATE THREADED)
endforeach()
target_compile_definitions(server_command_test PRIVATE COMMAND="$<TARGET_FILE:zksim-command>"
                                                       VERSION="${PROJECT_VERSION}")
add_dependencies(server_command_test zksim-command)

# These may install packages, which only one process can do at a time.
foreach(client zkcli kazoo curator)
  add_test(NAME server_serves_${client}
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/real_client" "$<TARGET_FILE:zksim-command>" ${client})
  set_tests_properties(server_serves_${client} PROPERTIES TIMEOUT 900 RESOURCE_LOCK packages)
endforeach()
