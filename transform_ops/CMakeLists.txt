heddle_library(HeddleTransformOps USES_MLIR
  Extension.cpp
  HeddleOps.cpp
  StepRunner.cpp
  LINK HeddleTransforms)
heddle_tablegen(HeddleTransformOps HeddleOps.td
  op-decls:transform_ops/HeddleOps.h.inc op-defs:transform_ops/HeddleOps.cpp.inc)

add_library(HeddlePlugin MODULE Plugin.cpp)
target_link_libraries(HeddlePlugin PRIVATE HeddleTransformOps)
