cmake_minimum_required(VERSION 3.22)
project(undula VERSION 0.1.0 LANGUAGES NONE) # Dependencies.cmake enables C, if it can

option(UNDULA_PYTHON "Build the Python package" OFF)
option(UNDULA_TESTS "Build the C tests and examples" OFF)
option(UNDULA_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(UNDULA_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(UNDULA_FUZZ "Build the fuzzer, as `./dev fuzz` does" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Compiler.cmake)
include(cmake/Embed.cmake)
include(cmake/Variants.cmake)

if(SKBUILD)
  set(CMAKE_INSTALL_BINDIR undula/bin)
  set(CMAKE_INSTALL_LIBDIR undula/lib)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # FFTW may be where the loader does not look
endif()
include(GNUInstallDirs)
# Drivers are found by their place relative to the library or the program, so both can be moved.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
file(RELATIVE_PATH modules_from_program
     ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/undula)

add_library(undula_headers INTERFACE)
target_include_directories(undula_headers INTERFACE include src)

# ---- The library ----

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c src/*.kernel)
list(FILTER sources EXCLUDE REGEX "/src/(cli|drivers)/[^.]*\\.(c|kernel)$")
set(hot_loops ${sources})
set(kernels ${sources})
list(FILTER hot_loops INCLUDE REGEX "_cpu\\.c$")
list(FILTER kernels INCLUDE REGEX "\\.kernel$")
list(FILTER sources EXCLUDE REGEX "(_cpu\\.c|\\.kernel)$")
undula_embed(embedded ${kernels})
undula_variants(variants undula ${hot_loops})

add_library(undula_objects OBJECT ${sources} ${embedded})
target_compile_definitions(undula_objects PRIVATE
  UD_VERSION="${PROJECT_VERSION}" UD_MODULES_FROM_PROGRAM="${modules_from_program}")
set(libraries PkgConfig::FFTW PkgConfig::JANSSON ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_libraries(undula_objects PRIVATE undula_headers ${libraries})

# The program, the Python binding and the tests link this one, and may use the internals.
add_library(undula_static STATIC $<TARGET_OBJECTS:undula_objects> ${variants})
target_link_libraries(undula_static PUBLIC undula_headers PRIVATE ${libraries})

if(NOT SKBUILD)
  add_library(undula SHARED $<TARGET_OBJECTS:undula_objects> ${variants})
  target_link_libraries(undula PRIVATE ${libraries})
  # Its workers outlive any call, so dlclose must leave it mapped.
  target_link_options(undula PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:-z,nodelete>)
  target_include_directories(undula INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  set_target_properties(undula PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  add_library(undula::undula ALIAS undula)
  include(cmake/Install.cmake)
endif()

# ---- The program ----

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(undula_cli ${cli_sources})
target_link_libraries(undula_cli PRIVATE undula_static PkgConfig::JANSSON ZLIB::ZLIB m)
set_target_properties(undula_cli PROPERTIES OUTPUT_NAME undula)
install(TARGETS undula_cli)

include(cmake/Drivers.cmake)
if(UNDULA_PYTHON)
  include(cmake/Python.cmake)
endif()
if(UNDULA_TESTS)
  include(cmake/Tests.cmake)
endif()
if(UNDULA_FUZZ)
  include(cmake/Fuzz.cmake)
endif()
