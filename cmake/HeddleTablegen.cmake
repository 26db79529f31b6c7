# heddle_tablegen(TARGET FILE.td GENERATOR:OUTPUT...) writes each OUTPUT under the
# project's generated/, where TARGET finds it. Other projects may call it too.

# Imported targets and variables are seen only in the folder that found them.
set_property(GLOBAL PROPERTY HEDDLE_MLIR_INCLUDES ${MLIR_INCLUDE_DIRS})
get_target_property(heddle_tblgen mlir-tblgen LOCATION)
set_property(GLOBAL PROPERTY HEDDLE_TBLGEN ${heddle_tblgen})

function(heddle_tablegen target definitions)
  get_property(includes GLOBAL PROPERTY HEDDLE_MLIR_INCLUDES)
  get_property(tblgen GLOBAL PROPERTY HEDDLE_TBLGEN)
  list(TRANSFORM includes PREPEND -I)
  cmake_path(ABSOLUTE_PATH definitions OUTPUT_VARIABLE home)
  cmake_path(GET home PARENT_PATH home)
  file(GLOB neighbours CONFIGURE_DEPENDS ${home}/*.td)
  foreach(job ${ARGN})
    string(REPLACE ":" ";" job ${job})
    list(GET job 0 generator)
    list(GET job 1 output)
    set(output ${PROJECT_BINARY_DIR}/generated/${output})
    cmake_path(GET output PARENT_PATH folder)
    file(MAKE_DIRECTORY ${folder})
    add_custom_command(OUTPUT ${output}
      COMMAND ${tblgen} -gen-${generator} ${includes} -I${CMAKE_CURRENT_SOURCE_DIR} -I${home}
              --write-if-changed ${CMAKE_CURRENT_SOURCE_DIR}/${definitions} -o ${output}
      DEPENDS ${definitions} ${neighbours} VERBATIM)
    target_sources(${target} PRIVATE ${output})
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()
