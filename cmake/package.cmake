# What is installed besides the programs, the .deb, and what the tarball adds.
install(FILES README.md CHANGELOG.md LICENSE THIRD-PARTY.md DESTINATION share/doc/dwell)
install(DIRECTORY docs DESTINATION share/doc/dwell)
if(DWELL_OUTPUT)
  foreach(machine x86_64 aarch64)
    install(DIRECTORY ${DWELL_OUTPUT}/${machine} DESTINATION lib/dwell USE_SOURCE_PERMISSIONS OPTIONAL)
  endforeach()
endif()

if(CMAKE_CROSSCOMPILING OR DWELL_SANITIZE)
  return()
endif()

sources_of(manual_sources manual)
add_executable(write-manual ${manual_sources})
target_link_libraries(write-manual cli analyzer)
add_custom_command(TARGET write-manual POST_BUILD COMMAND ${CMAKE_COMMAND} -E rm -rf share
                   COMMAND write-manual share)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share DESTINATION .)
# Under /usr, Debian's zsh looks in another folder.
install(CODE "if(CMAKE_INSTALL_PREFIX MATCHES /usr$)
  file(INSTALL \"${PROJECT_BINARY_DIR}/share/zsh/site-functions/_dwell\"
       DESTINATION \"\${CMAKE_INSTALL_PREFIX}/share/zsh/vendor-completions\")
endif()")

add_executable(launcher src/launcher/launcher.c)
target_compile_options(launcher PRIVATE -ffreestanding -fno-stack-protector -fno-pie)
target_link_options(launcher PRIVATE -static -nostdlib -s)
# The tarball's own C library must come before any in LD_LIBRARY_PATH.
target_link_options(dwell PRIVATE -Wl,--disable-new-dtags)

execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE libc)
string(REGEX MATCH "[0-9.]+" libc "${libc}")
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Dwell project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Performance profiler for native programs")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Dwell shows where C, C++, Fortran and Rust programs spend their time,\nwith no root and no rebuild.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${libc})")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libdebuginfod1, openssh-client")
set(CPACK_DEBIAN_COMPRESSION_TYPE gzip)
include(CPack)
