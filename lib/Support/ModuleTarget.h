//===- ModuleTarget.h - The chip that a module is meant for -----*- C++ -*-===//

#ifndef HEDDLE_SUPPORT_MODULETARGET_H
#define HEDDLE_SUPPORT_MODULETARGET_H

#include "Target/Chip.h"
#include "mlir/IR/BuiltinOps.h"

namespace heddle {

/// Records `chip` as the module's `heddle.target` attribute.
void setTarget(mlir::ModuleOp module, const Chip &chip);

/// The chip recorded on `op` or around it; sm_80 if there is none.
llvm::Expected<const Chip &> getTarget(mlir::Operation *op);

/// The bytes that one element takes in memory.
int64_t getByteWidth(mlir::Type elementType);

/// Whether a vector of `elementType` lies in memory as a memref's elements do.
/// It does not for odd widths such as i1 and i4, which a vector packs.
bool fillsItsBytes(mlir::Type elementType);

} // namespace heddle

#endif // HEDDLE_SUPPORT_MODULETARGET_H
