# The shared library, its headers, and the files by which pkg-config and CMake find them. None of
# these names the prefix, so an installation can be moved.

include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/undula)
install(TARGETS undula EXPORT undula INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/undula TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

# The library's own dependencies are private, so the exported target is the whole package.
install(EXPORT undula NAMESPACE undula:: FILE undulaConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(undulaConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/undulaConfigVersion.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH headers_from_library
     ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/undula.pc.in undula.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/undula.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
