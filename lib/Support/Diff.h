//===- Diff.h - The lines that differ between two texts ---------*- C++ -*-===//

#ifndef HEDDLE_SUPPORT_DIFF_H
#define HEDDLE_SUPPORT_DIFF_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace heddle {

/// The hunks of a unified diff, with no header; empty if the texts are equal.
std::string getDiff(llvm::StringRef before, llvm::StringRef after);

/// The same for printed IR, in which lines that differ only in the names of
/// values count as equal: one new op renumbers all that follow it.
std::string getIrDiff(llvm::StringRef before, llvm::StringRef after);

} // namespace heddle

#endif // HEDDLE_SUPPORT_DIFF_H
