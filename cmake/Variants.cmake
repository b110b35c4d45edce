# undula_variants(out prefix files...): builds the hot loops once per instruction set and precision.
# The names match UD_EACH_ISA in src/base/cpu.h.

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(undula_isas sse2 avx2 avx512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(undula_isas neon)
else()
  set(undula_isas generic)
endif()
foreach(isa sse2 neon generic)
  set(undula_flags_${isa} -DUD_VECTOR_BYTES=16)
endforeach()
set(undula_flags_avx2 -DUD_VECTOR_BYTES=32 -mavx2 -mfma)
set(undula_flags_avx512 -DUD_VECTOR_BYTES=64 -mavx512f -mavx512dq -mavx512vl -mfma)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  # The generic tuning of older GCCs splits unaligned loads and stores in two.
  list(APPEND undula_flags_avx2 -mno-avx256-split-unaligned-load -mno-avx256-split-unaligned-store)
endif()

if(UNDULA_SANITIZE)
  # Instrumented loops are slow to compile, so this build leaves out what cannot run here.
  include(CheckCSourceRuns)
  check_c_source_runs("int main(void) { return !__builtin_cpu_supports(\"avx512vl\"); }"
                      UNDULA_RUNS_AVX512)
  if(NOT UNDULA_RUNS_AVX512)
    list(REMOVE_ITEM undula_isas avx512)
    add_compile_definitions(UD_WITHOUT_AVX512)
  endif()
  # The source is the same at every width, so only its accesses need checking at the narrowest.
  list(APPEND undula_flags_sse2 -fno-sanitize=undefined,float-cast-overflow)
  # In the two longest, these checks would treble the time. ASan still checks every access.
  set_source_files_properties(src/runtime/lane_fft_cpu.c src/wave/cpu/medium_cpu.c PROPERTIES
    COMPILE_OPTIONS
    "-fno-sanitize=null,pointer-overflow,object-size;-fno-sanitize-address-use-after-scope")
elseif(UNDULA_SANITIZE_THREADS)
  list(REMOVE_ITEM undula_isas avx512) # threads share their work alike at every width
  add_compile_definitions(UD_WITHOUT_AVX512)
elseif(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  # Ordering instructions before registers are given out saves the butterflies a tenth, in spills.
  set_source_files_properties(src/runtime/lane_fft_cpu.c PROPERTIES
    COMPILE_OPTIONS "-fschedule-insns;-fsched-pressure")
endif()

function(undula_variants out prefix)
  set(objects "")
  if(ARGN)
    foreach(isa ${undula_isas})
      foreach(bits 32 64)
        set(target ${prefix}_${isa}_${bits})
        add_library(${target} OBJECT ${ARGN})
        target_link_libraries(${target} PRIVATE undula_headers)
        target_compile_definitions(${target} PRIVATE UD_ISA=${isa} UD_REAL_BITS=${bits})
        target_compile_options(${target} PRIVATE -ffp-contract=fast ${undula_flags_${isa}})
        # Reading it takes longer than compiling most loops. A compiler cache would miss with this.
        if(isa MATCHES avx AND CMAKE_C_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_C_COMPILER_LAUNCHER)
          target_precompile_headers(${target} PRIVATE <immintrin.h>)
        endif()
        list(APPEND objects $<TARGET_OBJECTS:${target}>)
      endforeach()
    endforeach()
  endif()
  set(${out} ${objects} PARENT_SCOPE)
endfunction()
