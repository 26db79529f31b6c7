//===- InlineCalls.cpp - Calls that scheduling must see through -----------===//

#include "Linalg/InlineCalls.h"

#include "Analysis/Aliasing.h"
#include "Analysis/HostWork.h"
#include "Support/Calls.h"

using namespace mlir;
using namespace heddle;

/// Whether `callee` has work to schedule, and no recursion.
static bool isInlinable(func::FuncOp callee) {
  SmallVector<func::FuncOp> reached = getReachableFunctions(callee);
  bool hasWork = false, recurses = false;
  for (func::FuncOp function : reached) {
    hasWork |= holdsHostWork(function);
    function.walk([&](func::CallOp call) {
      recurses |= call.getCallee() == callee.getName();
    });
  }
  return hasWork && !recurses && callee.getBody().hasOneBlock();
}

void heddle::inlineCalls(ModuleOp module, bool takesAll, StringRef kept) {
  // Calls may double at each level.
  constexpr size_t kMaxCalls = 1 << 14;
  SmallVector<func::CallOp> calls;
  auto collect = [&](Operation *scope) {
    scope->walk([&](func::CallOp call) { calls.push_back(call); });
  };
  for (auto function : module.getOps<func::FuncOp>())
    collect(function);
  SymbolTable symbols(module);
  llvm::MapVector<func::FuncOp, bool> callees;
  llvm::SetVector<func::FuncOp> inlined;
  for (size_t index = 0; index < std::min(calls.size(), kMaxCalls); ++index) {
    func::CallOp call = calls[index];
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (!callees.contains(callee))
      callees[callee] = isInlinable(callee);
    if (!callees[callee] || (!takesAll && !passesOverlap(call)))
      continue;
    OpBuilder b(call);
    IRMapping mapping;
    mapping.map(callee.getArguments(), call.getOperands());
    for (Operation &op : callee.front().without_terminator())
      collect(b.clone(op, mapping));
    for (auto [result, value] : llvm::zip(
             call.getResults(), callee.front().getTerminator()->getOperands()))
      result.replaceAllUsesWith(mapping.lookup(value));
    call.erase();
    inlined.insert(callee);
  }
  for (func::FuncOp callee : inlined)
    if (callee.isPrivate() && callee.getName() != kept &&
        SymbolTable::symbolKnownUseEmpty(callee, module))
      callee.erase();
}
