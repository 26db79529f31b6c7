//===- Calls.cpp - Which functions a function calls -----------------------===//

#include "Support/Calls.h"

using namespace mlir;

SmallVector<func::FuncOp> heddle::getReachableFunctions(func::FuncOp function) {
  llvm::SetVector<func::FuncOp> found;
  found.insert(function);
  for (size_t i = 0; i < found.size(); ++i)
    found[i]->walk([&](func::CallOp call) {
      found.insert(SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
          call, call.getCalleeAttr()));
    });
  return llvm::to_vector(found);
}
