# What an installed zksim tells other builds about itself.

# Installs NAME.pc, made from NAME.pc.in in the current folder. It finds the prefix from where it lies.
function(zksim_install_pkg_config name)
  file(RELATIVE_PATH prefix_from_pc "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
  string(REGEX REPLACE "/$" "" prefix_from_pc "${prefix_from_pc}")
  set(PC_PATHS "prefix=\${pcfiledir}/${prefix_from_pc}
libdir=\${pcfiledir}/..
includedir=\${prefix}/${CMAKE_INSTALL_INCLUDEDIR}")
  configure_file(${name}.pc.in ${name}.pc @ONLY)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

# For find_package(zksim), once every target has joined the export set.
function(zksim_install_cmake_package)
  include(CMakePackageConfigHelpers)
  set(folder "${CMAKE_INSTALL_LIBDIR}/cmake/zksim")
  write_basic_package_version_file(zksim-config-version.cmake COMPATIBILITY AnyNewerVersion)
  install(EXPORT zksim-targets NAMESPACE zksim:: DESTINATION "${folder}")
  install(FILES ci/cmake/zksim-config.cmake "${PROJECT_BINARY_DIR}/zksim-config-version.cmake"
                ci/cmake/zksim-discover-scenarios.cmake ci/cmake/zksim-add-scenarios.cmake DESTINATION "${folder}")
endfunction()

# They keep their folders, and so their links to each other.
function(zksim_install_manuals)
  file(GLOB_RECURSE pages RELATIVE "${PROJECT_SOURCE_DIR}" ci/*.md ci/workflows/* harness/*.md harness/*.png
       harness/include/* recipes/*.md recipes/include/* scenarios/*.md scenarios/examples/*
       scenarios/programs/* sim/*.md)
  foreach(page README.md ${pages})
    cmake_path(GET page PARENT_PATH folder)
    set(kind FILES)
    if(page MATCHES "\\.sh$|service\\.py$")
      set(kind PROGRAMS)
    endif()
    install(${kind} "${page}" DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/zksim/${folder}")
  endforeach()
endfunction()
