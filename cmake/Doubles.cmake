# Test doubles of the CUDA and HIP libraries (tests/drivers/doubles), and the tests that run on them.
# In doubles/: libgpu.so and libcompiler.so are to be preloaded, which serves HIP; gpu/ and compiler/
# hold them under CUDA's file names, for the library path. Without the second of each, the real
# compilers are used.

find_program(DOUBLES_COMPILER NAMES g++ clang++)
if(NOT DOUBLES_COMPILER OR NOT (TARGET undula_cuda OR TARGET undula_hip))
  add_test(NAME test_drivers_on_doubles COMMAND echo "skipped: no CUDA or HIP SDK")
  set_tests_properties(test_drivers_on_doubles PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

set(from ${PROJECT_SOURCE_DIR}/tests/drivers/doubles)
set(doubles ${PROJECT_BINARY_DIR}/doubles)
set(UNDULA_DOUBLES_IMAGES ${doubles}/images CACHE PATH
  "The kernels that the doubles have compiled, which builds may share")
add_library(gpu SHARED ${from}/device.c ${from}/kernels.c)
add_library(compiler SHARED ${from}/host_compiler.c)
target_link_libraries(gpu PRIVATE PkgConfig::FFTW ${CMAKE_DL_LIBS})
target_link_libraries(compiler PRIVATE gpu)
target_compile_definitions(compiler PRIVATE
  DOUBLES_SOURCE="${from}" DOUBLES_IMAGES="${UNDULA_DOUBLES_IMAGES}" DOUBLES_COMPILER="${DOUBLES_COMPILER}")
set_target_properties(gpu compiler PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${doubles})
# Fibres change stacks behind the back of the sanitizers and of any shadow stack.
set_source_files_properties(${from}/kernels.c PROPERTIES
  COMPILE_OPTIONS "-fno-sanitize=all;-fcf-protection=none")

set(models "")
if(TARGET undula_cuda)
  list(APPEND models cuda)
  target_sources(gpu PRIVATE ${from}/cuda.c ${from}/cufft.c)
  target_sources(compiler PRIVATE ${from}/nvrtc.c)
  target_include_directories(gpu SYSTEM PUBLIC ${CUDA_INCLUDE_DIR})
  file(MAKE_DIRECTORY ${doubles}/gpu ${doubles}/compiler)
  foreach(name libcuda.so.1 libcufft.so.11 libcufft.so.12)
    file(CREATE_LINK ../libgpu.so ${doubles}/gpu/${name} SYMBOLIC)
  endforeach()
  foreach(name libnvrtc.so.12 libnvrtc.so.13)
    file(CREATE_LINK ../libcompiler.so ${doubles}/compiler/${name} SYMBOLIC)
  endforeach()
endif()
if(TARGET undula_hip)
  list(APPEND models hip:32 hip:64)
  target_sources(gpu PRIVATE ${from}/hip.c)
  target_sources(compiler PRIVATE ${from}/hiprtc.c)
  target_include_directories(gpu SYSTEM PUBLIC ${HIP_INCLUDE_DIR})
  target_compile_definitions(gpu PUBLIC __HIP_PLATFORM_AMD__)
endif()

add_executable(test_drivers_failures tests/drivers/failures.c)
target_link_libraries(test_drivers_failures PRIVATE undula_test_support gpu)
add_dependencies(undula_cli compiler)

set(programs test_runtime_device test_suite_conformance)
if(UNDULA_SANITIZE)
  list(APPEND programs test_drivers_failures) # it needs the sanitizer, to see leaks
  list(REMOVE_ITEM models hip:32) # the host's code is the same for either wavefront
endif()

file(MAKE_DIRECTORY ${doubles}/no_opencl)
foreach(model ${models})
  foreach(program ${programs})
    string(REPLACE ":" "" name ${program}_on_${model})
    add_test(NAME ${name} COMMAND ${program})
    set(environment ${test_environment} UNDULA_DOUBLE=${model} CUDA_HOME= CUDA_PATH=
      UNDULA_FUSE_PROPAGATOR=1
      LD_PRELOAD=${doubles}/libgpu.so:${doubles}/libcompiler.so
      LD_LIBRARY_PATH=${doubles}/gpu:${doubles}/compiler
      OCL_ICD_VENDORS=${doubles}/no_opencl ASAN_OPTIONS=verify_asan_link_order=0)
    # These are the longest, and a cost starts them first.
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900 COST 1)
    if((program STREQUAL test_suite_conformance AND (UNDULA_SANITIZE OR model STREQUAL hip:32))
       OR (program STREQUAL test_drivers_failures AND TARGET undula_cuda AND model MATCHES hip))
      set_tests_properties(${name} PROPERTIES LABELS thorough)
    endif()
  endforeach()
endforeach()
