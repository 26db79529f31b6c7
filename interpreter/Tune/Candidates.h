//===- Candidates.h - Compiling the points of a search ----------*- C++ -*-===//
//
// Each candidate leaves a folder, named by all that it depends on. So a search
// resumes from the folders that there are, and the same folders make a kit.
//
//===----------------------------------------------------------------------===//

#ifndef HEDDLE_INTERPRETER_TUNE_CANDIDATES_H
#define HEDDLE_INTERPRETER_TUNE_CANDIDATES_H

#include "Driver/Choosing.h"
#include "interpreter/Flags.h"
#include "interpreter/Workers.h"

namespace heddle::tune {

/// A candidate's folder has this once it is compiled: a tuned file of one
/// entry.
constexpr llvm::StringLiteral kEntryFile = "entry.yaml";

/// One layer to tune.
struct TuningTask {
  /// The payload that it is in.
  SourceText source;
  std::string function;
  const Chip *chip;
  LayerSignature signature;

  TunedKey getKey() const { return TunedKey::get(*chip, signature); }
};

struct Search {
  Workspace &workspace;
  const Request &request;
  Workers workers;
  /// The most candidates to compile for a layer.
  unsigned budget;
  /// Whether candidates become bundles to measure, rather than estimates.
  bool makesBundles;
  std::string folder;

  /// The dynamic sizes to measure at, as the launcher takes them.
  std::string getSizes() const;
  /// Returns the folder that holds the candidates of `task`.
  llvm::Expected<std::string> compile(const TuningTask &task) const;
};

/// For example "matmul_mma_sync stages=4 tile_k=32".
std::string describe(const TunedEntry &candidate);

/// A name for a folder.
std::string hashText(llvm::StringRef text);

/// Writes `text` as `name` in `folder`, which is made if need be.
llvm::Error writeText(llvm::StringRef folder, llvm::StringRef name,
                      llvm::StringRef text);

} // namespace heddle::tune

#endif // HEDDLE_INTERPRETER_TUNE_CANDIDATES_H
