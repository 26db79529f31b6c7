# The tool finds its catalogue at ../share/heddle/schedules.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/heddle)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}
     ${PROJECT_BINARY_DIR}/share/heddle/schedules SYMBOLIC)
