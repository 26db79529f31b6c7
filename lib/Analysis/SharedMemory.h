//===- SharedMemory.h - A kernel's use of shared memory ---------*- C++ -*-===//

#ifndef HEDDLE_ANALYSIS_SHAREDMEMORY_H
#define HEDDLE_ANALYSIS_SHAREDMEMORY_H

#include "Analysis/LayoutAssignment.h"

namespace heddle {

/// Where each ring, and the scratch space of each exchange, lies.
struct SharedMemoryPlan {
  llvm::DenseMap<mlir::Operation *, int64_t> offsets;
  int64_t bytes = 0;
};

/// Lays rings end to end. An exchange reuses their space if it comes after
/// their last use. Refuses a kernel that needs more than the chip has.
llvm::Expected<SharedMemoryPlan>
planSharedMemory(tile::KernelOp kernel, const LayoutAssignment &layouts);

/// The space that a ring of `slots` tiles of `slotBytes` takes.
int64_t getRingBytes(int64_t slots, int64_t slotBytes);
/// The space that all of a kernel's rings take.
int64_t getRingBytes(tile::KernelOp kernel);

/// The scratch space that an exchange should keep within.
int64_t getScratchBudget(tile::KernelOp kernel);

/// For example "A (128x64xf16)".
std::string describeSlot(llvm::StringRef label, mlir::VectorType type);

} // namespace heddle

#endif // HEDDLE_ANALYSIS_SHAREDMEMORY_H
