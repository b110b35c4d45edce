# The harnesses of tests/fuzz in one program under libFuzzer, for `./dev fuzz`. It loads no driver.

if(NOT UNDULA_TESTS OR NOT UNDULA_SANITIZE OR NOT CMAKE_C_COMPILER_ID MATCHES Clang)
  message(FATAL_ERROR "UNDULA_FUZZ needs Clang, UNDULA_TESTS and UNDULA_SANITIZE; use `./dev fuzz`.")
endif()

# The sanitizers watch the engines too, but their branches would lead the fuzzer from the readers.
set(engines
  circuit/clifford circuit/dense circuit/mps circuit/near circuit/propagation circuit/route
  circuit/sparse circuit/stabilizer circuit/tensor_frame period/box period/fold period/harmonic
  period/peaks period/sorted wave/cpu wave/device wave/reference)
list(JOIN engines | engines)
set(readers ${sources})
list(FILTER readers EXCLUDE REGEX "/src/(${engines})/")
set_property(SOURCE ${readers} APPEND PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
# These take long to compile, and a processor with AVX2 never runs them.
foreach(target undula_sse2_32 undula_sse2_64)
  if(TARGET ${target})
    target_compile_options(${target} PRIVATE -O0 -fno-sanitize=all)
  endif()
endforeach()

add_executable(undula_fuzz tests/fuzz/libfuzzer.c ${harnesses} tests/support/testing.c
               $<TARGET_OBJECTS:undula_objects> ${variants})
target_include_directories(undula_fuzz PRIVATE tests)
target_link_libraries(undula_fuzz PRIVATE undula_headers PkgConfig::CMOCKA ${libraries})
target_link_options(undula_fuzz PRIVATE -fsanitize=fuzzer)
