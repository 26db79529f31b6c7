cmake_minimum_required(VERSION 3.20)
# LLVM's CMake package runs C feature checks.
project(Heddle VERSION 0.1.0 LANGUAGES C CXX)

option(HEDDLE_WERROR "Treat compiler warnings as errors" OFF)
option(HEDDLE_BUILD_TESTS "Build the unit tests" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "Heddle needs MLIR 22, and found ${LLVM_PACKAGE_VERSION}. "
                      "Point MLIR_DIR at the lib/cmake/mlir folder of an MLIR 22.")
endif()
find_package(yaml-cpp REQUIRED)
find_package(Boost REQUIRED CONFIG COMPONENTS context)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

include(cmake/Heddle.cmake)

add_subdirectory(lib)
add_subdirectory(transform_ops)
add_subdirectory(interpreter)
add_subdirectory(schedules)
if(HEDDLE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
