add_executable(heddle
  Apply.cpp
  CommandLine.cpp
  Doctor.cpp
  Estimate.cpp
  Estimates.cpp
  Explain/Explain.cpp
  Explain/Page.cpp
  Explain/Pictures.cpp
  Explain/Recorder.cpp
  Flags.cpp
  List.cpp
  Lsp.cpp
  Main.cpp
  Regress/Case.cpp
  Regress/Junit.cpp
  Regress/Regress.cpp
  Regress/Suite.cpp
  Run.cpp
  Show.cpp
  Simulate.cpp
  Tune/Candidates.cpp
  Tune/Kit.cpp
  Tune/Tasks.cpp
  Tune/Tune.cpp
  Verdicts.cpp
  Verify.cpp
  Workers.cpp)
target_link_libraries(heddle PRIVATE HeddleDriver)
# `tune` puts it in its kits.
add_dependencies(heddle heddle-launch)
# An executable's code is compiled as -fPIE, which the header was not.
set_target_properties(heddle PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(heddle PRIVATE -fPIC)
target_precompile_headers(heddle REUSE_FROM HeddlePrecompiled)
set_source_files_properties(Main.cpp PROPERTIES COMPILE_DEFINITIONS
  "HEDDLE_VERSION=\"${PROJECT_VERSION}\"")
# A plugin's copy of a library gives way to the tool's own.
set_target_properties(heddle PROPERTIES ENABLE_EXPORTS ON)
if(NOT TARGET MLIR OR NOT TARGET LLVM)
  target_link_libraries(heddle PRIVATE LLVMFileCheck MLIRLspServerLib)
endif()

# A report's page and the ops' documentation are part of the tool.
set(page ${CMAKE_CURRENT_SOURCE_DIR}/Explain)
file(GLOB scripts RELATIVE ${page} CONFIGURE_DEPENDS ${page}/*.js)
file(GLOB parts ${page}/page.* ${page}/*.js)
list(JOIN scripts "," scripts)
set(docs ${PROJECT_BINARY_DIR}/generated/transform_ops/HeddleOps.md)
set(embedded ${PROJECT_BINARY_DIR}/generated/interpreter/Explain/Embedded.inc)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${embedded} -DNAMES=kHtml,kStyle,kScript,kOpDocs
          -DkHtml=page.html -DkStyle=page.css -DkScript=${scripts} -DkOpDocs=${docs}
          -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  WORKING_DIRECTORY ${page}
  DEPENDS ${parts} ${docs} VERBATIM)
target_sources(heddle PRIVATE ${embedded})
set_source_files_properties(Explain/Page.cpp PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
