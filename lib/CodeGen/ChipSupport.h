//===- ChipSupport.h - What a chip can run ----------------------*- C++ -*-===//

#ifndef HEDDLE_CODEGEN_CHIPSUPPORT_H
#define HEDDLE_CODEGEN_CHIPSUPPORT_H

#include "Target/Chip.h"
#include "mlir/IR/Operation.h"

namespace heddle {

/// Refuses what upstream's lowerings or LLVM would end the process on.
llvm::Error checkChipHasOps(mlir::Operation *kernels, const Chip &chip);

/// Whether the name of `op` starts with one of `prefixes`.
bool isAnyOf(mlir::Operation *op, llvm::ArrayRef<llvm::StringRef> prefixes);

/// Says that `chip` lacks `op`, and that the chip `better` has it.
llvm::Error refuseForChip(mlir::Operation *op, const Chip &chip,
                          llvm::StringRef better);

} // namespace heddle

#endif // HEDDLE_CODEGEN_CHIPSUPPORT_H
