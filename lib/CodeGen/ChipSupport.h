//===- ChipSupport.h - What a chip can run ----------------------*- C++ -*-===//

#ifndef HEDDLE_CODEGEN_CHIPSUPPORT_H
#define HEDDLE_CODEGEN_CHIPSUPPORT_H

#include "Target/Chip.h"
#include "mlir/IR/Operation.h"

namespace heddle {

/// Refuses what upstream's lowerings or LLVM would end the process on.
llvm::Error checkChipHasOps(mlir::Operation *kernels, const Chip &chip);

} // namespace heddle

#endif // HEDDLE_CODEGEN_CHIPSUPPORT_H
