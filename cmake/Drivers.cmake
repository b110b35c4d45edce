# Each driver is a module of its own, built when its SDK is found.

function(undula_module name)
  file(GLOB sources CONFIGURE_DEPENDS src/drivers/${name}/*.c)
  if(NOT VKFFT_INCLUDE_DIR)
    list(FILTER sources EXCLUDE REGEX "/fft\\.c$")
  endif()
  file(GLOB kernels CONFIGURE_DEPENDS src/drivers/${name}/*.kernel)
  undula_embed(embedded ${kernels})
  add_library(undula_${name} MODULE ${sources} ${embedded})
  target_link_libraries(undula_${name} PRIVATE undula_headers m ${CMAKE_DL_LIBS} ${ARGN})
  set_target_properties(undula_${name} PROPERTIES
    OUTPUT_NAME ${name} PREFIX "" SUFFIX .so
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/undula)
  install(TARGETS undula_${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/undula)
  add_dependencies(undula_static undula_${name})
endfunction()

function(undula_driver name)
  undula_module(${name} ${ARGN})
  target_sources(undula_${name} PRIVATE src/drivers/entry.c)
endfunction()

# For a module whose vendor's libraries may be where the loader does not look. It has this path from
# the start, as CMake would otherwise leave room for it with an empty entry: the working folder.
function(undula_keep_link_path name)
  set_target_properties(undula_${name} PROPERTIES
    INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
endfunction()

find_package(MPI 3 QUIET COMPONENTS C)
if(MPI_C_FOUND)
  undula_module(mpi MPI::MPI_C)
  undula_keep_link_path(mpi)
else()
  message(STATUS "No mpi driver. On Debian or Ubuntu it needs libopenmpi-dev.")
endif()

find_path(VKFFT_INCLUDE_DIR vkFFT.h PATH_SUFFIXES vkFFT VkFFT)
# VkFFT is 30,000 lines of code that writes kernels: slow to optimise, and never a hot loop.
file(GLOB vkfft_users src/drivers/*/fft.c)
set_source_files_properties(${vkfft_users} PROPERTIES COMPILE_OPTIONS "-O0;-fno-sanitize=all")

include(cmake/Metal.cmake)

function(undula_use_vkfft name)
  target_include_directories(undula_${name} SYSTEM PRIVATE ${VKFFT_INCLUDE_DIR})
  target_compile_definitions(undula_${name} PRIVATE UD_HAVE_VKFFT)
endfunction()

# CUDA and HIP: src/drivers/stream, under the vendor's names.
function(undula_stream_driver name headers)
  undula_driver(${name} ${ARGN})
  file(GLOB shared CONFIGURE_DEPENDS src/drivers/stream/*.c)
  target_sources(undula_${name} PRIVATE ${shared})
  target_include_directories(undula_${name} SYSTEM PRIVATE ${headers})
  target_compile_definitions(undula_${name} PRIVATE UD_VENDOR_HEADER="drivers/${name}/vendor.h")
endfunction()

find_package(OpenCL 1.2)
if(OpenCL_FOUND)
  undula_driver(opencl OpenCL::OpenCL)
  if(VKFFT_INCLUDE_DIR)
    undula_use_vkfft(opencl)
  endif()
else()
  message(STATUS "No opencl driver. On Debian or Ubuntu it needs ocl-icd-opencl-dev libvkfft-dev.")
endif()

# Only CUDA's headers are needed here; its libraries are found at run time.
find_path(CUDA_INCLUDE_DIR cufftXt.h HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
          PATH_SUFFIXES include)
if(CUDA_INCLUDE_DIR AND EXISTS ${CUDA_INCLUDE_DIR}/nvrtc.h)
  file(STRINGS ${CUDA_INCLUDE_DIR}/nvrtc.h cuda_is_recent REGEX nvrtcGetLTOIR)
endif()
if(cuda_is_recent)
  undula_stream_driver(cuda ${CUDA_INCLUDE_DIR})
else()
  message(STATUS "No cuda driver. It needs the CUDA toolkit, 12 or later; set CUDA_HOME.")
endif()

find_path(HIP_INCLUDE_DIR hip/hiprtc.h HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include)
if(HIP_INCLUDE_DIR)
  # Only from beside those headers: a machine may have both the system's HIP and AMD's.
  set(beside NO_DEFAULT_PATH PATHS ${HIP_INCLUDE_DIR}/..
             PATH_SUFFIXES lib lib64 lib/${CMAKE_LIBRARY_ARCHITECTURE})
  find_library(HIP_LIBRARY amdhip64 ${beside})
  find_library(HIPRTC_LIBRARY hiprtc ${beside}) # part of amdhip64 in older versions
endif()
if(HIP_INCLUDE_DIR AND HIP_LIBRARY AND VKFFT_INCLUDE_DIR)
  undula_stream_driver(hip ${HIP_INCLUDE_DIR} ${HIP_LIBRARY}
                       $<$<BOOL:${HIPRTC_LIBRARY}>:${HIPRTC_LIBRARY}>)
  undula_use_vkfft(hip)
  target_compile_definitions(undula_hip PRIVATE __HIP_PLATFORM_AMD__)
  undula_keep_link_path(hip)
else()
  message(STATUS "No hip driver. On Debian or Ubuntu it needs libamdhip64-dev libvkfft-dev.")
endif()
