# The binding: cffi writes it from the public headers, for Python's stable ABI.

file(GLOB headers CONFIGURE_DEPENDS include/undula/*.h)
set(binding ${PROJECT_BINARY_DIR}/generated/_native.c)
add_custom_command(
  OUTPUT ${binding}
  COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/python/write_binding.py ${binding} ${headers}
  DEPENDS python/write_binding.py ${headers}
  VERBATIM)

set(package ${PROJECT_BINARY_DIR}/python/undula)
add_library(undula_python MODULE ${binding})
target_compile_options(undula_python PRIVATE -w)
target_include_directories(undula_python SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_link_libraries(undula_python PRIVATE undula_static)
target_link_options(undula_python PRIVATE
  "$<IF:$<PLATFORM_ID:Darwin>,LINKER:-undefined$<COMMA>dynamic_lookup,LINKER:--exclude-libs=ALL>")
set_target_properties(undula_python PROPERTIES
  OUTPUT_NAME _native PREFIX "" SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  install(TARGETS undula_python DESTINATION undula)
  install(FILES python/_undula_command.py DESTINATION .)
else()
  # Links make the build tree's python/ importable, with edits showing at once.
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS python/undula/*.py)
  foreach(module ${modules})
    cmake_path(GET module FILENAME name)
    file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
  endforeach()
  file(CREATE_LINK ../../lib ${package}/lib SYMBOLIC)
endif()
