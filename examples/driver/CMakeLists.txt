# A program that compiles and verifies through Heddle's driver.
#   cmake -B build -DCMAKE_PREFIX_PATH=/where/heddle/is
cmake_minimum_required(VERSION 3.21)
project(Compile LANGUAGES C CXX)

find_package(Heddle REQUIRED COMPONENTS Driver)

add_executable(compile Compile.cpp)
target_link_libraries(compile PRIVATE Heddle::Driver)
target_compile_definitions(compile PRIVATE "CATALOG=\"${Heddle_CATALOG_DIR}\"")
