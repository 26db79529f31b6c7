# All that an op of another project needs, and quick to build.
heddle_library(HeddleStepRunner USES_MLIR
  StepRunner.cpp
  LINK HeddleSupport)

heddle_library(HeddleTransformOps USES_MLIR
  BufferOps.cpp
  Extension.cpp
  HeddleOps.cpp
  QueryOps.cpp RoleOps.cpp
  Syntax.cpp
  LINK HeddleStepRunner HeddleVendors)
heddle_tablegen(HeddleTransformOps HeddleOps.td
  op-decls:transform_ops/HeddleOps.h.inc op-defs:transform_ops/HeddleOps.cpp.inc
  op-doc:transform_ops/HeddleOps.md)

add_library(HeddlePlugin MODULE Plugin.cpp)
target_link_libraries(HeddlePlugin PRIVATE HeddleTransformOps)
