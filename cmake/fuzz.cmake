# The fuzzer, and the same targets in the unit tests, which replay what it has found.
if(NOT DWELL_TESTS)
  return()
endif()
file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*.c)
list(FILTER fuzz_sources EXCLUDE REGEX "fuzzer\\.c$")
add_library(fuzz-targets STATIC ${fuzz_sources})
target_compile_definitions(fuzz-targets PUBLIC FUZZ_SOURCE="${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzz-targets analyzer)
target_link_libraries(unit-tests fuzz-targets)

add_executable(fuzzer EXCLUDE_FROM_ALL tests/fuzz/fuzzer.c)
target_link_libraries(fuzzer fuzz-targets -fsanitize=fuzzer)
