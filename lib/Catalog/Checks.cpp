//===- Checks.cpp - What upstream's verifier misses or chokes on ----------===//

#include "Catalog/Checks.h"
#include "Catalog/Linker.h"
#include "Support/Refusal.h"
#include "Support/TextFile.h"
#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;
using llvm::formatv;

/// Whether the ops in `op` are run one after another, as steps.
static bool holdsSteps(Operation *op) {
  return isa<transform::NamedSequenceOp, transform::SequenceOp,
             transform::ForeachOp, transform::AlternativesOp>(op) ||
         op->getName().getStringRef() == "transform.tune.alternatives";
}

static Error checkStructure(Operation *parent, size_t depth, size_t stepDepth) {
  // Upstream's verifier takes twice as long for each level of these.
  constexpr size_t kMaxStepNesting = 16;
  stepDepth += holdsSteps(parent);
  if (depth > kMaxNesting)
    return refuse(parent,
                  formatv("regions nest more than {0} deep", kMaxNesting));
  if (stepDepth > kMaxStepNesting)
    return refuse(parent,
                  formatv("sequences nest more than {0} deep", kMaxStepNesting),
                  {"named sequences may include each other 100 deep"});
  for (Region &region : parent->getRegions()) {
    for (Operation &op : region.getOps()) {
      if (holdsSteps(parent) &&
          (!isa<transform::TransformOpInterface, transform::YieldOp>(op) ||
           isa<transform::NamedSequenceOp>(op)))
        return refuse(&op, formatv("'{0}' is not a transform op, so it cannot "
                                   "be a step of a schedule",
                                   op.getName()));
      if (op.getNumRegions())
        if (Error error = checkStructure(&op, depth + 1, stepDepth))
          return error;
    }
  }
  return Error::success();
}

Error heddle::checkStructure(ModuleOp module) {
  return ::checkStructure(module, 0, 0);
}

Error heddle::checkNamesAreUnique(ModuleOp sequences) {
  llvm::StringSet<> names;
  for (auto sequence : sequences.getOps<transform::NamedSequenceOp>()) {
    StringAttr name = sequence.getSymNameAttr();
    if (!name || !sequence.getFunctionTypeAttr() ||
        sequence->getNumRegions() != 1)
      return refuse(sequence, "this sequence lacks a name, a type or a body");
    if (!names.insert(name).second)
      return refuse(sequence, "redefinition of @" + name.getValue());
  }
  return Error::success();
}

static Error checkOpExists(Operation *match, StringRef name) {
  MLIRContext *context = match->getContext();
  Dialect *dialect = context->getOrLoadDialect(name.split('.').first);
  if (RegisteredOperationName::lookup(name, context) ||
      (dialect ? dialect->allowsUnknownOperations()
               : context->allowsUnregisteredDialects()))
    return Error::success();
  context->loadAllAvailableDialects();
  auto known = llvm::map_to_vector(
      context->getRegisteredOperations(),
      [](RegisteredOperationName op) { return op.getStringRef(); });
  // The dialect may have been left out.
  std::string inLinalg = ("linalg." + name).str();
  return refuse(
      match, "there is no op '" + name + "' to match" +
                 suggest(llvm::is_contained(known, inLinalg) ? inLinalg : name,
                         known));
}

Error heddle::checkMatchedNames(ModuleOp schedule) {
  SmallVector<std::pair<Operation *, StringRef>> names;
  schedule.walk([&](Operation *op) {
    StringRef kind = op->getName().getStringRef();
    auto list = op->getAttrOfType<ArrayAttr>(
        kind == "transform.structured.match" ? "ops" : "op_names");
    if (list && kind.contains("match"))
      for (StringRef name : list.getAsValueRange<StringAttr>())
        names.emplace_back(op, name);
    if (auto parent = dyn_cast<transform::GetParentOp>(op);
        parent && parent.getOpName())
      names.emplace_back(op, *parent.getOpName());
  });
  for (auto sequence : schedule.getOps<transform::NamedSequenceOp>())
    for (Type type : sequence.getArgumentTypes())
      if (auto named = dyn_cast<transform::OperationType>(type);
          named && sequence.getSymName() == kEntrySequence)
        names.emplace_back(sequence, named.getOperationName());
  for (auto [op, name] : names)
    if (Error error = checkOpExists(op, name))
      return error;
  return Error::success();
}
