file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(sreel ${sources})
# Of the recorder, only the settings table is drawn in.
target_link_libraries(sreel PRIVATE sr_api sr_record m)
