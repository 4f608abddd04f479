# How zksim is compiled, whatever a project that fetches it has set. None of this reaches that project's targets.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_VISIBILITY_PRESET default)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ${PROJECT_IS_TOP_LEVEL})
# Files have static names in common.
set(CMAKE_UNITY_BUILD OFF)
# objcopy can make symbols local only in machine code.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
add_compile_options(-fno-lto)
# valgrind 3.19 gives up on a program that holds clang's DWARF 5.
add_compile_options($<$<COMPILE_LANG_AND_ID:C,Clang>:-fdebug-default-version=4>
                    $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fdebug-default-version=4>)
# Assertions stay on in every build.
add_compile_options(-UNDEBUG)

if(PROJECT_IS_TOP_LEVEL OR ZKSIM_WERROR)
  add_compile_options(-Wall -Wextra -Wconversion -Wshadow $<$<BOOL:${ZKSIM_WERROR}>:-Werror>)
else()
  # The other project's warnings are for its own code.
  add_compile_options(-w)
endif()
