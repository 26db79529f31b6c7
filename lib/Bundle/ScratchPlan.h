//===- ScratchPlan.h - Where temporaries lie in scratch space ---*- C++ -*-===//

#ifndef HEDDLE_BUNDLE_SCRATCHPLAN_H
#define HEDDLE_BUNDLE_SCRATCHPLAN_H

#include "Bundle/HostValues.h"

namespace heddle {

/// Sets each buffer's `start`, so that two overlap only if no launch from the
/// first to the last of one is also such a launch of the other. Returns the
/// bytes that all need.
llvm::Expected<std::string> planScratch(llvm::ArrayRef<HostBuffer *> buffers);

} // namespace heddle

#endif // HEDDLE_BUNDLE_SCRATCHPLAN_H
