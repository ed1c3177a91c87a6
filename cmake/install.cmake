include(CMakePackageConfigHelpers)

set(libraries spanreel)
if(SREEL_ANALYSIS)
  list(APPEND libraries spanreel-analysis)
  install(TARGETS sreel)
  include(cmake/manual.cmake)
endif()
install(TARGETS ${libraries} EXPORT spanreel)
install(DIRECTORY include/spanreel TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/spanreel)
install(EXPORT spanreel NAMESPACE spanreel:: FILE spanreel-config.cmake DESTINATION ${package_dir})
write_basic_package_version_file(spanreel-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/spanreel-config-version.cmake DESTINATION ${package_dir})

# Paths are relative to the .pc file, so that --prefix at install time, or a later move, works.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(library IN LISTS libraries)
  configure_file(cmake/library.pc.in ${library}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The spanreel project")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_PACKAGE_DESCRIPTION "Records what a pipeline did, reads the traces of other tools,
and says what limits the run.")
include(CPack)
