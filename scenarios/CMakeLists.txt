# Scenarios: examples/ to learn from, and recipes/ that test the recipes.
zksim_cmocka_program(example_failover SOURCES examples/failover.c LIBRARIES zksim::zksim LABEL scenario)
zksim_cmocka_program(example_ten_latches SOURCES examples/ten_latches.c LIBRARIES zksim::zksim zksim::recipes
                     LABEL scenario)

foreach(subject client nodes lost_writes latch latch_faults latch_chaos)
  zksim_cmocka_program(scenario_${subject} SOURCES recipes/${subject}.c recipes/stage.c recipes/election.c
                       LIBRARIES zksim::zksim zksim::recipes LABEL scenario)
endforeach()

# The static library with its allocations renamed, so that they can fail while nobody else's do.
set(scarce_recipes "${CMAKE_CURRENT_BINARY_DIR}/libzkrecipes-scarce.a")
foreach(function malloc calloc realloc strdup free)
  list(APPEND renamings --redefine-sym ${function}=scarce_${function})
endforeach()
add_custom_command(OUTPUT ${scarce_recipes} DEPENDS zkrecipes-static
                   COMMAND ${CMAKE_OBJCOPY} ${renamings} $<TARGET_FILE:zkrecipes-static> ${scarce_recipes})
zksim_cmocka_program(scenario_memory SOURCES recipes/memory.c recipes/stage.c ${scarce_recipes}
                     LIBRARIES ${scarce_recipes} zksim::zksim LABEL scenario)
target_include_directories(scenario_memory PRIVATE $<TARGET_PROPERTY:zkrecipes,INTERFACE_INCLUDE_DIRECTORIES>)
