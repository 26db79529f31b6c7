# Compiler settings, and the functions that every folder builds with.

# Nearly all run time is spent inside MLIR and LLVM, so -O1 costs little and
# builds much sooner. The simulator's inner loops ask for more themselves.
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O1)
endif()
add_compile_options(-Wall -Wextra -Wno-unused-parameter
                    -Wno-missing-field-initializers)
if(HEDDLE_WERROR)
  add_compile_options(-Werror)
endif()
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # ccache can reuse a precompiled header only if it holds no time stamp.
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
endif()

add_library(HeddleLLVM INTERFACE)
target_include_directories(HeddleLLVM INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib;${PROJECT_SOURCE_DIR}>"
  $<INSTALL_INTERFACE:include/heddle>)
target_compile_features(HeddleLLVM INTERFACE cxx_std_20)
# Generated code counts as a system header: its warnings are not ours to fix.
target_include_directories(HeddleLLVM SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS};${MLIR_INCLUDE_DIRS};${PROJECT_BINARY_DIR}/generated>")
# MLIR's headers call checks that exist only in a build with assertions.
if(NOT LLVM_ENABLE_ASSERTIONS)
  target_compile_definitions(HeddleLLVM INTERFACE NDEBUG)
endif()
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(HeddleLLVM INTERFACE -fno-rtti)
endif()

add_library(HeddleMLIR INTERFACE)
if(TARGET MLIR AND TARGET LLVM)
  target_link_libraries(HeddleLLVM INTERFACE LLVM)
  target_link_libraries(HeddleMLIR INTERFACE HeddleLLVM MLIR)
else()
  # An MLIR built without its shared library.
  llvm_map_components_to_libnames(llvm_libraries
    ${LLVM_TARGETS_TO_BUILD} analysis asmparser irreader linker passes support)
  target_link_libraries(HeddleLLVM INTERFACE ${llvm_libraries})
  target_link_libraries(HeddleMLIR INTERFACE HeddleLLVM MLIRRegisterAllDialects
    MLIRRegisterAllExtensions MLIRRegisterAllPasses MLIRToLLVMIRTranslationRegistration)
endif()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(HeddlePrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(HeddlePrecompiled PRIVATE HeddleMLIR)
target_precompile_headers(HeddlePrecompiled PRIVATE
  ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h)

include(${CMAKE_CURRENT_LIST_DIR}/Layers.cmake)

# heddle_library(NAME SOURCES... [LINK libraries...] [USES_MLIR])
function(heddle_library name)
  cmake_parse_arguments(arg "USES_MLIR" "" "LINK" ${ARGN})
  add_library(${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC HeddleLLVM ${arg_LINK})
  heddle_declare_layer(${name} ${arg_LINK})
  if(arg_USES_MLIR)
    target_link_libraries(${name} PUBLIC HeddleMLIR)
    target_precompile_headers(${name} REUSE_FROM HeddlePrecompiled)
  endif()
endfunction()

include(${CMAKE_CURRENT_LIST_DIR}/HeddleTablegen.cmake)
