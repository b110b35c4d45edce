# A program per tests/*/test_*.c, and one per C example.

enable_testing()

file(GLOB support CONFIGURE_DEPENDS tests/support/*.c)
file(GLOB test_kernels CONFIGURE_DEPENDS tests/*/*.kernel)
file(GLOB test_loops CONFIGURE_DEPENDS tests/*/*_cpu.c)
undula_embed(embedded_for_tests ${test_kernels})
undula_variants(variants_for_tests undula_test ${test_loops})
add_library(undula_test_support STATIC ${support} ${embedded_for_tests} ${variants_for_tests})
target_include_directories(undula_test_support PUBLIC tests)
target_link_libraries(undula_test_support PUBLIC undula_static PkgConfig::CMOCKA m)

# Up to GCC 13, the leak checker can misread a loaded module's thread-local block, and crash.
set(leak_options print_suppressions=0:intercept_tls_get_addr=0)
set(test_environment
  UNDULA_CACHE_DIR=${PROJECT_BINARY_DIR}/cache
  UNDULA_TUNING=0
  LSAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/tests/support/leaks.supp:${leak_options})

file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} tests/*/test_*.c)
if(APPLE) # whose linker cannot wrap
  list(REMOVE_ITEM tests tests/runtime/test_choice.c)
endif()
find_program(LAUNCHER_PYTHON python3)
if(NOT TARGET undula_mpi OR NOT LAUNCHER_PYTHON)
  list(FILTER tests EXCLUDE REGEX "^tests/ranks/")
endif()
foreach(source ${tests})
  string(REGEX REPLACE "tests/(.*)/test_(.*)\\.c" "test_\\1_\\2" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE undula_test_support)
  set(launcher ${CMAKE_CROSSCOMPILING_EMULATOR})
  set(environment ${test_environment})
  if(source MATCHES "^tests/ranks/")
    set(launcher ${LAUNCHER_PYTHON} ${PROJECT_SOURCE_DIR}/bench/mpirun.py 3)
    list(APPEND environment ASAN_OPTIONS=detect_leaks=0) # Open MPI leaks from unloaded plug-ins
  endif()
  add_test(NAME ${name} COMMAND ${launcher} $<TARGET_FILE:${name}>)
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${environment}" TIMEOUT 900 SKIP_RETURN_CODE 77)
endforeach()
if(TARGET test_runtime_choice)
  target_sources(test_runtime_choice PRIVATE tests/runtime/simulated_machine.c)
  target_link_options(test_runtime_choice PRIVATE
    LINKER:--wrap=ud_clock,--wrap=ud_module_load,--wrap=ud_probe_cpu)
endif()
file(GLOB harnesses CONFIGURE_DEPENDS tests/fuzz/harnesses/*.c)
target_sources(test_fuzz_seeded PRIVATE ${harnesses})
target_compile_definitions(test_fuzz_seeded PRIVATE
  FUZZ_INPUTS="${PROJECT_SOURCE_DIR}/tests/fuzz/inputs")
# From there it finds no driver, which a made-up tuning store could have it start.
set_target_properties(test_fuzz_seeded PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/no_drivers/bin)
# It is the longest, and a cost starts it first.
set_tests_properties(test_suite_conformance PROPERTIES COST 2)

file(GLOB examples CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} examples/*/*.c)
foreach(source ${examples})
  string(REGEX REPLACE "examples/(.*)/(.*)\\.c" "example_\\1_\\2" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE undula m)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${test_environment}")
endforeach()

include(cmake/Doubles.cmake)
include(cmake/Jobs.cmake)
