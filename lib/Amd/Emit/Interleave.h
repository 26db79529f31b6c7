//===- Interleave.h - Memory instructions between MFMAs ---------*- C++ -*-===//

#ifndef HEDDLE_AMD_EMIT_INTERLEAVE_H
#define HEDDLE_AMD_EMIT_INTERLEAVE_H

#include "Threads/Distribute/ThreadBuilder.h"

namespace heddle {

/// Tells AMD's back end to spread the reads and loads of `body` among its
/// matrix instructions, between each barrier and the next. Those cover K in
/// `slices`.
void interleave(ThreadBuilder &b, mlir::Block &body, int64_t slices);

} // namespace heddle

#endif // HEDDLE_AMD_EMIT_INTERLEAVE_H
