//===- ScratchPlan.h - Where temporaries lie in scratch space ---*- C++ -*-===//

#ifndef HEDDLE_LOWERING_SCRATCHPLAN_H
#define HEDDLE_LOWERING_SCRATCHPLAN_H

#include "Lowering/HostValues.h"

namespace heddle {

/// Sets each buffer's `start`, so that two overlap only if no launch from the
/// first to the last of one is also such a launch of the other. Returns the
/// bytes that all need.
llvm::Expected<std::string> planScratch(llvm::ArrayRef<HostBuffer *> buffers);

} // namespace heddle

#endif // HEDDLE_LOWERING_SCRATCHPLAN_H
