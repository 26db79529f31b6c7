cmake_minimum_required(VERSION 3.21)
project(ReverseBlocks LANGUAGES C CXX)

find_package(Heddle REQUIRED)

add_library(ReverseBlocks MODULE ReverseBlocks.cpp)
target_link_libraries(ReverseBlocks PRIVATE Heddle::StepRunner)
heddle_tablegen(ReverseBlocks ReverseBlocks.td
  op-decls:ReverseBlocks.h.inc op-defs:ReverseBlocks.cpp.inc)
