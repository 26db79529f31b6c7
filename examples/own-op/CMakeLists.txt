# A transform op of your own, as a plugin for heddle and mlir-opt.
#   cmake -B build -DCMAKE_PREFIX_PATH=/where/heddle/is   or   -DHEDDLE_GIT=URL
cmake_minimum_required(VERSION 3.21)
project(OwnOp LANGUAGES C CXX)

if(HEDDLE_GIT)
  include(FetchContent)
  FetchContent_Declare(Heddle GIT_REPOSITORY ${HEDDLE_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(Heddle)
else()
  find_package(Heddle REQUIRED)
endif()

add_library(OwnOp MODULE OwnOp.cpp)
target_link_libraries(OwnOp PRIVATE Heddle::StepRunner)
heddle_tablegen(OwnOp OwnOp.td op-decls:OwnOp.h.inc op-defs:OwnOp.cpp.inc)
