# The tests that run the small jobs of tests/suite/jobs: on many threads, and short of memory.

file(GLOB jobs CONFIGURE_DEPENDS tests/suite/jobs/*.c)
add_library(undula_test_jobs STATIC ${jobs})
target_link_libraries(undula_test_jobs PUBLIC undula_test_support ZLIB::ZLIB)
target_compile_options(undula_test_jobs PUBLIC -O0 -Wno-missing-field-initializers)
target_link_libraries(test_suite_threads PRIVATE undula_test_jobs)

# It needs the sanitizer, and a linker that can wrap. In other builds it is only for the linter.
file(GLOB sweep CONFIGURE_DEPENDS tests/suite/allocations/*.c)
add_executable(test_suite_allocations EXCLUDE_FROM_ALL ${sweep} $<TARGET_OBJECTS:undula_cli>)
target_link_libraries(test_suite_allocations PRIVATE undula_test_jobs PkgConfig::JANSSON)
foreach(name main posix_memalign realloc mmap pthread_create fopen fdopen opendir __getdelim glob
             compress inflateInit2_ fsync)
  target_link_options(test_suite_allocations PRIVATE LINKER:--wrap=${name})
endforeach()
if(UNDULA_SANITIZE AND NOT APPLE)
  set_target_properties(test_suite_allocations PROPERTIES EXCLUDE_FROM_ALL OFF)
  add_test(NAME test_suite_allocations COMMAND test_suite_allocations)
  add_test(NAME test_suite_allocations_thorough COMMAND test_suite_allocations --thorough)
  set_tests_properties(test_suite_allocations test_suite_allocations_thorough PROPERTIES
    ENVIRONMENT "${test_environment}" TIMEOUT 3000 COST 2)
  set_tests_properties(test_suite_allocations_thorough PROPERTIES LABELS thorough)
  # The host's side of a device, in a few jobs, since each compiles kernels. PoCL's compiler
  # replaces a thread's signal stack, which the sanitizer would then try to free.
  foreach(part n_best=2\ method=gls n_best=2\ method=bls n_best=2\ method=pdm splitting=lie
               mixer.qasm:\ method=statevector)
    string(REGEX REPLACE ".*=" test_suite_allocations_on_opencl_ name ${part})
    add_test(NAME ${name} COMMAND test_suite_allocations ${part})
    set_tests_properties(${name} PROPERTIES LABELS thorough TIMEOUT 3000
      ENVIRONMENT "${test_environment};UNDULA_BACKEND=opencl;ASAN_OPTIONS=use_sigaltstack=0")
  endforeach()
endif()

# What `./dev races` builds and runs.
if(UNDULA_SANITIZE_THREADS)
  set(threaded test_base_system test_circuit_methods test_circuit_walk test_period_api
               test_period_batch_api test_period_harmonic test_runtime_fft test_wave_propagate)
  add_custom_target(threaded_tests DEPENDS ${threaded} test_suite_threads)
  add_test(NAME test_suite_threads_thorough COMMAND test_suite_threads --thorough)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/no_opencl)
  # The sanitizer cannot follow PoCL's threads, so there is no device.
  set_tests_properties(${threaded} test_suite_threads_thorough PROPERTIES LABELS threaded TIMEOUT 3000
    ENVIRONMENT "${test_environment};TSAN_OPTIONS=die_after_fork=0;OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/no_opencl")
endif()
