//===- SlotCounters.h - Rings that count in bytes ---------------*- C++ -*-===//

#ifndef HEDDLE_CODEGEN_SLOTCOUNTERS_H
#define HEDDLE_CODEGEN_SLOTCOUNTERS_H

#include "llvm/IR/Function.h"

namespace heddle {

/// Where a loop counts round a ring only to multiply the count by a slot's
/// size, has it count in bytes. An access can then add that as it stands.
void scaleSlotCounters(llvm::Function &function);

} // namespace heddle

#endif // HEDDLE_CODEGEN_SLOTCOUNTERS_H
