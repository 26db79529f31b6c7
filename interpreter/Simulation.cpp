//===- Simulation.cpp - What run and verify share -------------------------===//

#include "interpreter/Simulation.h"

#include "Support/Refusal.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace heddle;

llvm::Expected<sim::Program> heddle::compileForSimulator(ModuleOp module,
                                                         StringRef function,
                                                         const Chip &chip) {
  OwningOpRef<ModuleOp> copy = module.clone();
  if (llvm::Error error = finishLowering(*copy, chip))
    return error;
  return sim::Program::compile(std::move(copy), function, chip);
}

llvm::Expected<SmallVector<func::FuncOp>>
heddle::findEntryFunctions(ModuleOp module, const Arguments &arguments) {
  if (arguments.has("--function"))
    return SmallVector{
        module.lookupSymbol<func::FuncOp>(arguments.get("--function"))};
  llvm::StringSet<> called;
  module.walk([&](func::CallOp call) { called.insert(call.getCallee()); });
  auto entries = llvm::filter_to_vector(
      module.getOps<func::FuncOp>(), [&](func::FuncOp function) {
        return !function.isExternal() && !called.contains(function.getName());
      });
  if (entries.empty())
    return refuse(module, "this module has no func.func to run");
  return SmallVector<func::FuncOp>(entries);
}

void heddle::printHazards(const sim::Report &report) {
  for (const sim::Hazard &hazard : report.hazards)
    llvm::errs() << hazard.location << ": error: " << getName(hazard.kind)
                 << ": " << hazard.message << "\n";
}
