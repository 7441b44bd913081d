cmake_minimum_required(VERSION 4.4)
project(dwell VERSION 0.1.0 LANGUAGES C)

# Clang builds the fuzzer, and the programs for the other architecture.
set(oldest_GNU 16)
set(oldest_Clang 22)
if(NOT CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL "${oldest_${CMAKE_C_COMPILER_ID}}")
  message(FATAL_ERROR "Dwell needs GCC ${oldest_GNU} or Clang ${oldest_Clang}, and ${CMAKE_C_COMPILER} is "
                      "version ${CMAKE_C_COMPILER_VERSION}. To name another: make CC=gcc-${oldest_GNU}")
endif()

option(DWELL_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
set(DWELL_OUTPUT "" CACHE PATH "Where the programs go, if not into the build tree")
option(DWELL_PLAIN_ANALYZER "Do not optimize what only reads results, which builds sooner" OFF)
option(DWELL_TESTS "Build the unit tests" OFF)

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE DWELL_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -g -ffunction-sections
                    -fdata-sections -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
# A plain char is unsigned on AArch64 otherwise.
add_compile_options(-fsigned-char)
# Initializers must clear all of a union, and the padding of what is hashed or sent as bytes.
add_compile_options($<$<C_COMPILER_ID:GNU>:-fzero-init-padding-bits=all>)
add_link_options(LINKER:--gc-sections)
include_directories(src)

# What runs inside the program. It comes before the sanitizers, whose runtime the program lacks.
# Before 2.34, glibc has dlsym and its kin in libdl, and its loader insists on being told so. This
# stands in for that library while linking.
set(old_libdl ${PROJECT_BINARY_DIR}/generated/old_libdl)
file(GENERATE OUTPUT ${old_libdl}.c CONTENT
     "void dladdr(void) {} void dlopen(void) {} void dlsym(void) {} void dlvsym(void) {}\n")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  file(GENERATE OUTPUT ${old_libdl}.map CONTENT "GLIBC_2.17 { dl*; };\n")
  # Otherwise atomics call into libgcc, which needs a function that musl lacks.
  set(inside_options -mno-outline-atomics)
else()
  file(GENERATE OUTPUT ${old_libdl}.map CONTENT "GLIBC_2.2.5 { dl*; };\n")
endif()
add_library(old-libdl SHARED ${old_libdl}.c)
set_target_properties(old-libdl PROPERTIES NO_SONAME ON LIBRARY_OUTPUT_DIRECTORY generated)
target_link_options(old-libdl PRIVATE -Wl,-soname,libdl.so.2,--version-script,${old_libdl}.map)

function(inside_library name)
  list(TRANSFORM ARGN PREPEND src/agent/)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} MODULE ${files})
  target_compile_options(${name} PRIVATE -O2 -fvisibility=hidden -fno-stack-protector
                         -U_FORTIFY_SOURCE -fasynchronous-unwind-tables ${inside_options})
  target_link_libraries(${name} PRIVATE -Wl,-z,now,-z,defs old-libdl)
  set_target_properties(${name} PROPERTIES SKIP_BUILD_RPATH ON)
  if(DWELL_OUTPUT)
    set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${DWELL_OUTPUT})
  endif()
  install(TARGETS ${name} DESTINATION lib/dwell)
endfunction()
inside_library(dwell-agent *.c ../unwind/step.c tracing/*.c)
inside_library(dwell-sampler *.c ../unwind/step.c)
inside_library(dwell-marks mailbox.c marks/*.c)
target_compile_options(dwell-agent PRIVATE -ftls-model=initial-exec)
target_compile_options(dwell-sampler PRIVATE -ftls-model=initial-exec)
add_dependencies(dwell-agent dwell-sampler dwell-marks)
install(FILES include/dwell.h DESTINATION include)

if(DWELL_SANITIZE)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
else()
  add_compile_options(-O2)
endif()

# Libraries are linked statically, so that the programs start at once and work wherever they are
# copied.
function(static_libraries variable)
  foreach(name ${ARGN})
    find_library(LIBRARY_${name} lib${name}.a)
    if(NOT LIBRARY_${name})
      message(FATAL_ERROR "lib${name}.a is missing. To install it: scripts/install-packages build")
    endif()
    list(APPEND paths ${LIBRARY_${name}})
  endforeach()
  set(${variable} ${paths} PARENT_SCOPE)
endfunction()

# Keeps the archive's members that match out of the program: their functions become a trap.
function(never_called program library members)
  execute_process(COMMAND ${CMAKE_NM} --print-file-name --defined-only ${LIBRARY_${library}}
                  OUTPUT_VARIABLE symbols ERROR_QUIET)
  string(REGEX MATCHALL ":(${members})\\.o: ?[0-9a-f]+ T [A-Za-z0-9_]+" functions "${symbols}")
  list(TRANSFORM functions REPLACE ".* " "")
  list(TRANSFORM functions REPLACE ".+" "void \\0(void) __attribute__((weak, alias(\"trap\")))")
  set(source ${PROJECT_BINARY_DIR}/generated/without_${library}.c)
  file(GENERATE OUTPUT ${source} CONTENT "static void trap(void) { __builtin_trap(); }\n${functions};\n")
  target_sources(${program} PRIVATE ${source})
endfunction()

function(sources_of variable)
  list(TRANSFORM ARGN REPLACE "(.+)" "src/\\1/*.c")
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

# What runs on the target.
sources_of(collector_sources base binary unwind result collect)
static_libraries(collector_libraries dw elf deflate zstd z lzma bz2 xxhash utf8proc)
add_library(collector STATIC ${collector_sources} src/agent/entry.c)
target_link_libraries(collector PUBLIC ${collector_libraries} pthread m)

# What runs anywhere.
sources_of(analyzer_sources symbols code profile project query report export)
static_libraries(analyzer_libraries iberty md jansson sqlite3 protobuf-c archive)
file(GLOB schemas CONFIGURE_DEPENDS src/export/*.proto)
foreach(schema ${schemas})
  cmake_path(GET schema STEM name)
  add_custom_command(OUTPUT generated/${name}.pb-c.c generated/${name}.pb-c.h DEPENDS ${schema}
                     COMMAND protoc-c -I ${PROJECT_SOURCE_DIR}/src/export --c_out generated ${schema})
  list(APPEND analyzer_sources generated/${name}.pb-c.c)
endforeach()
add_library(analyzer STATIC ${analyzer_sources})
if(DWELL_PLAIN_ANALYZER)
  target_compile_options(analyzer PRIVATE -O0 -g0)
endif()
target_include_directories(analyzer SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(analyzer PUBLIC ${analyzer_libraries} collector ${CMAKE_DL_LIBS})

sources_of(cli_sources cli)
list(FILTER cli_sources EXCLUDE REGEX "main\\.c$")
add_library(cli STATIC ${cli_sources})

add_executable(dwell src/cli/main.c)
target_link_libraries(dwell cli analyzer)
set_target_properties(dwell PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                      INSTALL_RPATH "$ORIGIN;$ORIGIN/../lib/dwell")

# A copy of the library goes with the program, which loads it on demand by the name in `macro`.
function(loaded_on_demand name source macro)
  find_library(LIBRARY_${name} lib${name}.so)
  if(NOT LIBRARY_${name})
    message(FATAL_ERROR "lib${name}.so is missing. To install it: scripts/install-packages build")
  endif()
  file(REAL_PATH ${LIBRARY_${name}} file)
  execute_process(COMMAND ${CMAKE_READELF} --dynamic ${file} OUTPUT_VARIABLE facts)
  string(REGEX MATCH "lib${name}\\.so[.0-9]*" soname "${facts}")
  set_source_files_properties(${source} PROPERTIES COMPILE_DEFINITIONS ${macro}="${soname}")
  add_custom_command(TARGET dwell POST_BUILD COMMAND ${CMAKE_COMMAND} -E copy_if_different ${file}
                     $<TARGET_FILE_DIR:dwell>/${soname})
  install(FILES ${file} DESTINATION lib/dwell RENAME ${soname})
endfunction()
loaded_on_demand(Zydis src/code/x86_64_disassemble.c ZYDIS_LIBRARY)
loaded_on_demand(capstone src/code/aarch64_disassemble.c CAPSTONE_LIBRARY)

add_executable(dwell-collect src/cli/collector_main.c)
target_link_libraries(dwell-collect cli collector)
if(NOT DWELL_SANITIZE)
  target_link_options(dwell-collect PRIVATE -static -s)
  # The libraries' tables of functions would bring in much that the collector never calls: slow
  # compression levels, zstd's drafts, libdw's disassemblers, and zlib's writer.
  never_called(dwell-collect zstd "zstd_(lazy|opt|v0.)")
  never_called(dwell-collect dw "[a-z0-9_]+_disasm|(alpha|arm|bpf|csky|i386|ia64|m68k|ppc|ppc64|riscv|s390|sh|sparc)_init")
  never_called(dwell-collect z "deflate")
endif()

if(DWELL_OUTPUT)
  set_target_properties(dwell dwell-collect PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${DWELL_OUTPUT})
endif()
install(TARGETS dwell dwell-collect)

add_executable(measure EXCLUDE_FROM_ALL bench/measure.c)
add_executable(synthesize EXCLUDE_FROM_ALL bench/synthesize.c)
target_link_libraries(synthesize collector)
add_custom_target(bench-tools DEPENDS measure synthesize)

if(DWELL_TESTS)
  file(GLOB unit_sources CONFIGURE_DEPENDS tests/unit/*.c)
  add_executable(unit-tests ${unit_sources})
  target_link_libraries(unit-tests cli analyzer cmocka)
endif()

file(GLOB parts CONFIGURE_DEPENDS cmake/*.cmake)
foreach(part ${parts})
  include(${part})
endforeach()
