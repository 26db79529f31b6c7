//===- Linker.cpp - Completing a schedule from libraries ------------------===//

#include "Catalog/Linker.h"

#include "Support/Refusal.h"
#include "Support/TextFile.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace heddle;
using llvm::formatv;
using transform::NamedSequenceOp;

/// Each nested module is a scope. Names its sequences so that they can share
/// one, and refers to them by those names.
static void mergeScopes(ModuleOp module, ArrayRef<NamedSequenceOp> sequences) {
  if (llvm::all_equal(llvm::map_range(
          sequences, [](NamedSequenceOp op) { return op->getParentOp(); })))
    return;
  DenseMap<StringAttr, Operation *> owners;
  for (auto sequence : module.getOps<NamedSequenceOp>())
    if (!sequence.isExternal())
      owners[sequence.getSymNameAttr()] = module;
  DenseMap<Operation *, StringAttr> names;
  for (NamedSequenceOp sequence : sequences) {
    StringAttr name = sequence.getSymNameAttr();
    Operation *scope = sequence->getParentOp();
    // Two entries stay a clash, because neither is the one to run.
    if (!sequence.isExternal() && name != kEntrySequence)
      while (owners.try_emplace(name, scope).first->second != scope)
        name = StringAttr::get(module.getContext(), name.getValue() + "_");
    names[sequence] = name;
  }
  for (NamedSequenceOp sequence : sequences) {
    AttrTypeReplacer replacer;
    replacer.addReplacement([&](SymbolRefAttr old) {
      StringAttr name =
          names.lookup(SymbolTable::lookupNearestSymbolFrom(sequence, old));
      return std::pair<Attribute, WalkResult>(
          name ? FlatSymbolRefAttr::get(name) : old, WalkResult::skip());
    });
    sequence.getBody().walk([&](Operation *op) {
      if (isa<SymbolUserOpInterface, transform::IncludeOp>(op))
        replacer.replaceElementsIn(op);
    });
  }
  for (NamedSequenceOp sequence : sequences)
    sequence.setSymNameAttr(names[sequence]);
}

OwningOpRef<ModuleOp> heddle::extractSequences(ModuleOp module) {
  SmallVector<NamedSequenceOp> sequences;
  module.walk([&](NamedSequenceOp op) { sequences.push_back(op); });
  if (sequences.empty())
    return nullptr;
  mergeScopes(module, sequences);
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

llvm::Error heddle::checkOverrides(ArrayRef<Library> libraries) {
  DenseMap<StringAttr, NamedSequenceOp> defined;
  for (Library library : libraries) {
    for (auto sequence : library.module.getOps<NamedSequenceOp>()) {
      if (!library.overrides || sequence.isExternal() || sequence.isPrivate() ||
          sequence.getSymName() == kEntrySequence)
        continue;
      auto [first, isNew] =
          defined.try_emplace(sequence.getSymNameAttr(), sequence);
      if (!isNew)
        return refuse(sequence,
                      formatv("@{0} is defined in another library too, at {1}",
                              sequence.getSymName(),
                              describe(first->second.getLoc())),
                      {"rename one, or make it private"});
    }
  }
  return llvm::Error::success();
}

namespace {

class Linker {
public:
  Linker(ModuleOp schedule, ArrayRef<Library> libraries);

  /// `user` is the library that names it, or null. Returns null if none has it.
  NamedSequenceOp resolve(StringAttr name, ModuleOp user);
  /// Returns how many ops one run of it goes through.
  llvm::Expected<uint64_t> link(NamedSequenceOp sequence);
  std::string suggestFor(StringRef name);

  llvm::MapVector<StringAttr, NamedSequenceOp> own;

private:
  SymbolTable symbols;
  ArrayRef<Library> libraries;
  /// The copy of each library's sequence, and the library of each copy.
  DenseMap<Operation *, NamedSequenceOp> copies;
  DenseMap<Operation *, ModuleOp> origins;
  DenseMap<Operation *, uint64_t> lengths;
  SmallVector<NamedSequenceOp> chain;
};

} // namespace

Linker::Linker(ModuleOp schedule, ArrayRef<Library> libraries)
    : symbols(schedule), libraries(libraries) {
  for (auto sequence : llvm::to_vector(schedule.getOps<NamedSequenceOp>())) {
    if (sequence.isExternal())
      symbols.erase(sequence);
    else
      own[sequence.getSymNameAttr()] = sequence;
  }
}

NamedSequenceOp Linker::resolve(StringAttr name, ModuleOp user) {
  auto findIn = [&](ModuleOp library) {
    auto found =
        library ? library.lookupSymbol<NamedSequenceOp>(name) : nullptr;
    return found && !found.isExternal() ? found : nullptr;
  };
  NamedSequenceOp found = findIn(user);
  if (!found || !found.isPrivate()) {
    if (own.contains(name))
      return own[name];
    found = nullptr;
  }
  for (const Library &library : libraries)
    if (!found && library.overrides)
      found = findIn(library.module);
  if (!found)
    found = findIn(user);
  for (const Library &library : libraries)
    if (!found)
      found = findIn(library.module);
  if (!found)
    return nullptr;
  NamedSequenceOp &copy = copies[found];
  if (!copy) {
    symbols.insert(copy = found.clone());
    origins[copy] = found->getParentOfType<ModuleOp>();
  }
  return copy;
}

std::string Linker::suggestFor(StringRef name) {
  auto known = llvm::to_vector_of<StringRef>(own.keys());
  for (Library library : libraries)
    for (auto sequence : library.module.getOps<NamedSequenceOp>())
      known.push_back(sequence.getSymName());
  llvm::erase(known, name);
  return suggest(name, known);
}

llvm::Expected<uint64_t> Linker::link(NamedSequenceOp sequence) {
  constexpr size_t kMaxDepth = 100, kMaxLength = 1 << 20;
  if (llvm::is_contained(chain, sequence)) {
    std::string cycle;
    for (NamedSequenceOp step : chain)
      cycle += formatv("@{0} -> ", step.getSymName());
    return refuse(sequence, "this sequence includes itself, in a cycle: " +
                                cycle + "@" + sequence.getSymName());
  }
  if (chain.size() == kMaxDepth)
    return refuse(sequence,
                  formatv("includes nest more than {0} deep", kMaxDepth));
  if (auto known = lengths.find(sequence); known != lengths.end())
    return known->second;

  chain.push_back(sequence);
  SmallVector<Operation *> ops;
  sequence.getBody().walk([&](Operation *op) { ops.push_back(op); });
  uint64_t length = ops.size();
  for (Operation *op : llvm::make_filter_range(
           ops, llvm::IsaPred<SymbolUserOpInterface, transform::IncludeOp>)) {
    llvm::MapVector<StringAttr, NamedSequenceOp> callees;
    op->getAttrDictionary().walk([&](FlatSymbolRefAttr name) {
      callees[name.getAttr()] =
          resolve(name.getAttr(), origins.lookup(sequence));
    });
    for (auto [name, callee] : callees) {
      if (!callee)
        return refuse(op, "no library defines @" + name.getValue() +
                              suggestFor(name));
      llvm::Expected<uint64_t> inner = link(callee);
      if (!inner)
        return inner;
      length += *inner;
    }
    // A copy is renamed if its name is taken.
    AttrTypeReplacer replacer;
    replacer.addReplacement([&](FlatSymbolRefAttr name) {
      return std::pair<Attribute, WalkResult>(
          FlatSymbolRefAttr::get(callees[name.getAttr()]), WalkResult::skip());
    });
    replacer.replaceElementsIn(op);
  }
  chain.pop_back();
  if (length > kMaxLength)
    return refuse(sequence,
                  formatv("with its includes, this sequence has over {0} steps",
                          kMaxLength));
  return lengths[sequence] = length;
}

llvm::Expected<NamedSequenceOp>
heddle::linkSchedule(ModuleOp schedule, StringRef entryName,
                     ArrayRef<Library> libraries) {
  Linker linker(schedule, libraries);
  NamedSequenceOp entry;
  if (!entryName.empty()) {
    entry = linker.resolve(StringAttr::get(schedule.getContext(), entryName),
                           nullptr);
    if (!entry)
      return refuse(schedule, "this schedule has no @" + entryName +
                                  linker.suggestFor(entryName));
    if (llvm::Error error = linker.link(entry).takeError())
      return error;
  }
  for (NamedSequenceOp sequence : linker.own.values())
    if (llvm::Error error = linker.link(sequence).takeError())
      return error;
  return entry;
}

static void inlineInclude(transform::IncludeOp include) {
  auto callee = SymbolTable::lookupNearestSymbolFrom<NamedSequenceOp>(
      include, include.getTarget());
  OpBuilder b(include);
  IRMapping mapping;
  mapping.map(callee.getArguments(), include.getOperands());
  for (Operation &op : callee.front().without_terminator())
    b.clone(op, mapping);
  for (auto [result, yielded] : llvm::zip(
           include.getResults(), callee.front().getTerminator()->getOperands()))
    result.replaceAllUsesWith(mapping.lookup(yielded));
  include.erase();
}

void heddle::flatten(NamedSequenceOp entry) {
  auto schedule = entry->getParentOfType<ModuleOp>();
  for (bool hasChanged = true; std::exchange(hasChanged, false);) {
    schedule.walk([&](transform::IncludeOp include) {
      if (include.getFailurePropagationMode() ==
          transform::FailurePropagationMode::Suppress)
        return;
      inlineInclude(include);
      hasChanged = true;
    });
    for (auto other :
         llvm::make_early_inc_range(schedule.getOps<NamedSequenceOp>())) {
      if (other == entry || !SymbolTable::symbolKnownUseEmpty(other, schedule))
        continue;
      other.erase();
      hasChanged = true;
    }
  }
}
