//===- Knobs.h - The numbers that a schedule leaves open --------*- C++ -*-===//

#ifndef HEDDLE_CATALOG_KNOBS_H
#define HEDDLE_CATALOG_KNOBS_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

#include <map>

namespace heddle {

/// Values by knob name, as a user writes them.
using Settings = std::map<std::string, std::string, std::less<>>;

/// A `transform.tune.knob`.
struct Knob {
  std::string name;
  /// Empty if none is selected.
  std::string value;
  /// Empty if the options are not a list, and so allow anything.
  std::vector<std::string> options;
};

/// The knobs of `schedule`, each name once, in order of appearance.
std::vector<Knob> getKnobs(mlir::ModuleOp schedule);

/// Selects values. An error lists the names, or the values, that would work.
llvm::Error setKnobs(mlir::ModuleOp schedule, const Settings &settings);

/// A knob's value as a boolean: 0, 1, or any word that YAML takes for one.
std::optional<bool> parseFlag(llvm::StringRef text);

/// Makes a list of each knob's options that are given as a range:
/// `{min = 8, max = 256}`, with a `step` to add or a `factor` to multiply by.
llvm::Error expandRanges(mlir::ModuleOp schedule);

} // namespace heddle

#endif // HEDDLE_CATALOG_KNOBS_H
