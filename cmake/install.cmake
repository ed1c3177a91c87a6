include(CMakePackageConfigHelpers)

set(libraries spanreel)
if(SREEL_ANALYSIS)
  list(APPEND libraries spanreel-analysis)
  install(TARGETS sreel)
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
