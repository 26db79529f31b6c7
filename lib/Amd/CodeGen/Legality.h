//===- Legality.h - The ops that each chip has ------------------*- C++ -*-===//

#ifndef HEDDLE_AMD_CODEGEN_LEGALITY_H
#define HEDDLE_AMD_CODEGEN_LEGALITY_H

#include "Target/Chip.h"
#include "mlir/IR/Operation.h"

namespace heddle::amd {

/// Refuses an op that `chip` lacks.
llvm::Error checkOp(mlir::Operation *op, const Chip &chip);

} // namespace heddle::amd

#endif // HEDDLE_AMD_CODEGEN_LEGALITY_H
