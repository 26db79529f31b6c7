//===- Linker.cpp - Completing a schedule from libraries ------------------===//

#include "Catalog/Linker.h"

#include "Support/Refusal.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/IR/TransformOps.h"

using namespace mlir;
using namespace heddle;
using llvm::formatv;
using transform::NamedSequenceOp;

OwningOpRef<ModuleOp> heddle::extractSequences(ModuleOp module) {
  SmallVector<NamedSequenceOp> sequences;
  module.walk([&](NamedSequenceOp op) { sequences.push_back(op); });
  if (sequences.empty())
    return nullptr;
  StringRef marker = transform::TransformDialect::kWithNamedSequenceAttrName;
  OwningOpRef<ModuleOp> schedule = ModuleOp::create(module.getLoc());
  (*schedule)->setAttr(marker, UnitAttr::get(module.getContext()));
  for (NamedSequenceOp sequence : sequences) {
    Operation *parent = sequence->getParentOp();
    sequence->moveBefore(schedule->getBody(), schedule->getBody()->end());
    parent->removeAttr(marker);
    auto nested = dyn_cast<ModuleOp>(parent);
    if (nested && nested != module && nested.getBody()->empty())
      nested.erase();
  }
  return schedule;
}

namespace {
class Linker {
public:
  Linker(ModuleOp schedule, ArrayRef<ModuleOp> libraries)
      : schedule(schedule), libraries(libraries) {}

  llvm::Error link(NamedSequenceOp sequence);

private:
  /// Returns null if no module defines `name`.
  NamedSequenceOp resolve(StringAttr name);

  ModuleOp schedule;
  ArrayRef<ModuleOp> libraries;
  SmallVector<NamedSequenceOp> chain;
  llvm::DenseSet<Operation *> linked;
};
} // namespace

NamedSequenceOp Linker::resolve(StringAttr name) {
  auto own = schedule.lookupSymbol<NamedSequenceOp>(name);
  if (own && !own.isExternal())
    return own;
  for (ModuleOp library : libraries) {
    auto found = library.lookupSymbol<NamedSequenceOp>(name);
    if (!found || found.isExternal())
      continue;
    if (own)
      own.erase();
    schedule.push_back(found = found.clone());
    return found;
  }
  return {};
}

static bool isStray(Operation *op) {
  return isa<NamedSequenceOp, transform::SequenceOp, transform::ForeachOp,
             transform::AlternativesOp>(op->getParentOp()) &&
         !isa<transform::TransformOpInterface, transform::YieldOp>(op);
}

llvm::Error Linker::link(NamedSequenceOp sequence) {
  constexpr size_t kMaxDepth = 100;
  if (llvm::is_contained(chain, sequence)) {
    std::string cycle;
    for (NamedSequenceOp step : chain)
      cycle += formatv("@{0} -> ", step.getSymName());
    return refuse(sequence, "this sequence includes itself: " + cycle + "@" +
                                sequence.getSymName());
  }
  if (chain.size() == kMaxDepth)
    return refuse(sequence,
                  formatv("includes nest more than {0} deep", kMaxDepth));
  if (!linked.insert(sequence).second)
    return llvm::Error::success();

  chain.push_back(sequence);
  SmallVector<Operation *> ops;
  sequence.getBody().walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ops) {
    if (isStray(op))
      return refuse(op,
                    formatv("'{0}' is not a transform op, so it cannot be a "
                            "step of a schedule",
                            op->getName()));
    SmallVector<StringAttr> names;
    op->getAttrDictionary().walk(
        [&](FlatSymbolRefAttr name) { names.push_back(name.getAttr()); });
    for (StringAttr name : names) {
      if (NamedSequenceOp callee = resolve(name)) {
        if (llvm::Error error = link(callee))
          return error;
      } else if (isa<transform::IncludeOp>(op)) {
        return refuse(op, "no library defines @" + name.getValue());
      }
    }
  }
  chain.pop_back();
  return llvm::Error::success();
}

llvm::Error heddle::linkSchedule(ModuleOp schedule,
                                 ArrayRef<ModuleOp> libraries) {
  auto defined = llvm::filter_to_vector(
      schedule.getOps<NamedSequenceOp>(),
      [](NamedSequenceOp sequence) { return !sequence.isExternal(); });
  Linker linker(schedule, libraries);
  for (NamedSequenceOp sequence : defined)
    if (llvm::Error error = linker.link(sequence))
      return error;
  return llvm::Error::success();
}
