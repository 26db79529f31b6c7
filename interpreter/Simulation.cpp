//===- Simulation.cpp - What run and verify share -------------------------===//

#include "interpreter/Simulation.h"

#include "Lowering/Finish.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Transforms/Layers/WideSums.h"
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
  module.walk([&](func::CallOp call) {
    auto caller = call->getParentOfType<func::FuncOp>();
    if (!caller || caller.getName() != call.getCallee())
      called.insert(call.getCallee());
  });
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

llvm::Expected<sim::Verdict>
heddle::verifyModule(ModuleOp original, ModuleOp subject, bool compares,
                     const Arguments &arguments,
                     const sim::VerifyOptions &options) {
  auto functions = findEntryFunctions(original, arguments);
  if (!functions)
    return functions.takeError();
  llvm::Expected<const Chip &> chip = getTarget(subject);
  if (!chip)
    return chip.takeError();
  sim::Verdict total;
  for (func::FuncOp function : *functions) {
    auto actual = compileForSimulator(subject, function.getName(), *chip);
    if (!actual)
      return actual.takeError();
    auto compare = [&](ModuleOp reference) -> llvm::Expected<sim::Verdict> {
      auto expected = compileForSimulator(reference, function.getName(), *chip);
      if (!expected)
        return expected.takeError();
      return sim::verify(function, *actual, &*expected, options);
    };
    auto verdict = compares ? compare(original)
                            : sim::verify(function, *actual, nullptr, options);
    // A sum of 16-bit floats is right with either accumulator.
    if (verdict && !verdict->mismatches.empty())
      if (OwningOpRef<ModuleOp> wide = original.clone(); widenSums(*wide))
        verdict = compare(*wide);
    if (!verdict)
      return verdict.takeError();
    total.merge(*verdict);
  }
  return total;
}

void heddle::printFindings(const sim::Verdict &verdict) {
  for (const std::string &note : verdict.notes)
    llvm::errs() << "note: " << note << "\n";
  printHazards(verdict.report);
  for (const std::string &mismatch : verdict.mismatches)
    llvm::errs() << "error: mismatch: " << mismatch << "\n";
}

std::vector<Flag> heddle::withRunFlags(std::vector<Flag> own) {
  own.insert(
      own.end(),
      {{"--seed", "N", "seed the random data; 0 by default"},
       {"--sizes", "N,N,...", "the dynamic sizes, in order of appearance"},
       {"--all-blocks", "", "run every block, however large the problem"}});
  return own;
}

llvm::Expected<sim::VerifyOptions>
heddle::parseRunOptions(const Arguments &arguments) {
  sim::VerifyOptions options;
  options.runsAllBlocks = arguments.has("--all-blocks");
  if (arguments.get("--seed", "0").getAsInteger(10, options.seed))
    return llvm::make_error<UsageError>("--seed takes a whole number");
  if (arguments.has("--sizes"))
    for (StringRef word : llvm::split(arguments.get("--sizes"), ','))
      if (int64_t &size = options.dynamicSizes.emplace_back();
          word.getAsInteger(10, size) || size < 0)
        return llvm::make_error<UsageError>(
            "--sizes takes sizes such as 200,328,136");
  return options;
}
