//===- Pictures.h - The data that a report draws ----------------*- C++ -*-===//

#ifndef HEDDLE_INTERPRETER_EXPLAIN_PICTURES_H
#define HEDDLE_INTERPRETER_EXPLAIN_PICTURES_H

#include "Tile/Analysis/StageTable.h"

#include "llvm/Support/JSON.h"

namespace heddle {

/// A kernel's tiles, register layouts and rings, as distribution would take
/// them. What cannot be told is null or empty.
llvm::json::Object drawKernel(tile::KernelOp kernel);

llvm::json::Object drawPipeline(const StageTable &table);

} // namespace heddle

#endif // HEDDLE_INTERPRETER_EXPLAIN_PICTURES_H
