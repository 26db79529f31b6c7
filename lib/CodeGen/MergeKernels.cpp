//===- MergeKernels.cpp - One copy of kernels that are equal --------------===//

#include "CodeGen/MergeKernels.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

#include <map>

using namespace mlir;

static DictionaryAttr getAttributesButName(gpu::GPUFuncOp kernel) {
  NamedAttrList attributes(kernel->getAttrDictionary());
  attributes.erase(SymbolTable::getSymbolAttrName());
  return attributes.getDictionary(kernel.getContext());
}

static size_t hashKernel(gpu::GPUFuncOp kernel) {
  llvm::hash_code hash = hash_value(getAttributesButName(kernel));
  kernel.getBody().walk([&](Operation *op) {
    hash = llvm::hash_combine(hash, op->getName(), op->hashProperties());
  });
  return hash;
}

static bool areEqual(gpu::GPUFuncOp a, gpu::GPUFuncOp b) {
  return getAttributesButName(a) == getAttributesButName(b) &&
         OperationEquivalence::isRegionEquivalentTo(
             &a.getBody(), &b.getBody(), OperationEquivalence::IgnoreLocations);
}

void heddle::mergeEqualKernels(ModuleOp module) {
  DenseMap<SymbolRefAttr, SymbolRefAttr> successors;
  for (auto kernels : module.getOps<gpu::GPUModuleOp>()) {
    auto getSymbol = [&](gpu::GPUFuncOp kernel) {
      return SymbolRefAttr::get(kernels.getNameAttr(),
                                FlatSymbolRefAttr::get(kernel.getNameAttr()));
    };
    std::map<size_t, SmallVector<gpu::GPUFuncOp, 1>> kept;
    for (auto kernel : llvm::to_vector(kernels.getOps<gpu::GPUFuncOp>())) {
      if (!kernel.isKernel())
        continue;
      SmallVector<gpu::GPUFuncOp, 1> &alike = kept[hashKernel(kernel)];
      auto *twin = llvm::find_if(
          alike, [&](gpu::GPUFuncOp other) { return areEqual(kernel, other); });
      if (twin == alike.end()) {
        alike.push_back(kernel);
        continue;
      }
      successors[getSymbol(kernel)] = getSymbol(*twin);
      kernel.erase();
    }
  }
  module.walk([&](gpu::LaunchFuncOp launch) {
    if (SymbolRefAttr successor = successors.lookup(launch.getKernel()))
      launch.setKernelAttr(successor);
  });
}
