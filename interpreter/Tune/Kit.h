//===- Kit.h - Measuring candidates, here or elsewhere ----------*- C++ -*-===//
//
// One script checks and times the bundles of a search, on this machine's GPU or
// after a copy to another's.
//
//===----------------------------------------------------------------------===//

#ifndef HEDDLE_INTERPRETER_TUNE_KIT_H
#define HEDDLE_INTERPRETER_TUNE_KIT_H

#include "Driver/Scheduling.h"
#include "interpreter/Tune/Candidates.h"

namespace heddle::tune {

/// Writes the script and the launcher.
llvm::Error startKit(llvm::StringRef kit, llvm::ArrayRef<std::string> inputs);

/// Writes what the candidates of a layer are checked against, and how.
llvm::Error packReference(const Payload &plain, const TuningTask &task,
                          const Search &search, llvm::StringRef layer);

/// Runs the script, which skips what has been timed.
llvm::Error runKit(llvm::StringRef kit);

/// The folders of a kit's layers.
llvm::Expected<std::vector<std::string>> listLayers(llvm::StringRef kit);

/// A layer's candidates, best first. With `needsTimings`, they are those that
/// were right on the GPU, and the others are reported.
llvm::Expected<std::vector<TunedEntry>> readCandidates(llvm::StringRef layer,
                                                       bool needsTimings);

} // namespace heddle::tune

#endif // HEDDLE_INTERPRETER_TUNE_KIT_H
