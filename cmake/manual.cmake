# sreel prints its own man page and completion, so a cross build needs an emulator to have them.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  return()
endif()

add_custom_command(OUTPUT sreel.1 sreel.bash DEPENDS sreel
  COMMAND sreel help --man > sreel.1
  COMMAND sreel help --completion > sreel.bash)
add_custom_target(manual ALL DEPENDS sreel.1 sreel.bash)
install(FILES ${PROJECT_BINARY_DIR}/sreel.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/sreel.bash RENAME sreel
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
