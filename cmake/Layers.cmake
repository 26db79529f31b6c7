# A library may include only the headers of those that it links. All share one
# include path, and static libraries link whatever they find, so the build checks.

# heddle_declare_layer(LIBRARY [libraries that it links...])
function(heddle_declare_layer name)
  set(allowed ${name})
  foreach(linked ${ARGN})
    get_property(indirect GLOBAL PROPERTY HEDDLE_ALLOWED_${linked})
    list(APPEND allowed ${indirect})
  endforeach()
  list(REMOVE_DUPLICATES allowed)
  set_property(GLOBAL PROPERTY HEDDLE_ALLOWED_${name} ${allowed})
  get_target_property(sources ${name} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  list(JOIN sources "]] [[" sources)
  list(JOIN allowed " " allowed)
  set_property(GLOBAL APPEND_STRING PROPERTY HEDDLE_LAYERS
    "list(APPEND layers ${name})\nset(allowed_${name} ${allowed})\nset(sources_${name} [[${sources}]])\n")
endfunction()

# Call it once every library is declared.
function(heddle_check_layers)
  get_property(layers GLOBAL PROPERTY HEDDLE_LAYERS)
  set(list ${PROJECT_BINARY_DIR}/Layers.cmake)
  file(CONFIGURE OUTPUT ${list} CONTENT "@layers@" @ONLY)
  file(GLOB_RECURSE code CONFIGURE_DEPENDS
    lib/*.cpp lib/*.h transform_ops/*.cpp transform_ops/*.h)
  set(script ${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake)
  add_custom_command(OUTPUT Layers.checked
    COMMAND ${CMAKE_COMMAND} -DLIST=${list} -DROOT=${PROJECT_SOURCE_DIR} -P ${script}
    COMMAND ${CMAKE_COMMAND} -E touch Layers.checked
    DEPENDS ${code} ${list} ${script}
    COMMENT "Checking that includes follow the libraries' links" VERBATIM)
  add_custom_target(heddle-layers ALL DEPENDS Layers.checked)
endfunction()
