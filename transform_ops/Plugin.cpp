//===- Plugin.cpp - The ops, for mlir-opt --load-dialect-plugin -----------===//

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "transform_ops/HeddleOps.h"
#include "llvm/Config/llvm-config.h"

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Heddle", LLVM_VERSION_STRING,
          [](mlir::DialectRegistry *registry) {
            heddle::registerHeddle(*registry);
          }};
}
