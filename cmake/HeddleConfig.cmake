# find_package(Heddle) gives the targets that docs/building.md lists.
include(CMakeFindDependencyMacro)
# LLVM's CMake package runs C feature checks.
enable_language(C)
find_dependency(MLIR CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  set(Heddle_FOUND FALSE)
  set(Heddle_NOT_FOUND_MESSAGE "Heddle needs MLIR 22; point MLIR_DIR at one.")
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/HeddleTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/HeddleTablegen.cmake)
target_include_directories(Heddle::LLVM SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})

get_filename_component(Heddle_CATALOG_DIR
  ${CMAKE_CURRENT_LIST_DIR}/../../../share/heddle/schedules ABSOLUTE)
if(Driver IN_LIST Heddle_FIND_COMPONENTS)
  find_dependency(yaml-cpp)
  find_dependency(Boost CONFIG COMPONENTS context)
  find_dependency(Threads)
  include(${CMAKE_CURRENT_LIST_DIR}/HeddleDriverTargets.cmake)
  set(Heddle_Driver_FOUND TRUE)
endif()
