file(GLOB sources CONFIGURE_DEPENDS *.c)
zksim_objects(zksim_merge_objects ${sources} ../report/terminal.c ../report/text.c)
add_library(zksim_merge STATIC $<TARGET_OBJECTS:zksim_merge_objects>)
