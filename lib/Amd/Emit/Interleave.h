//===- Interleave.h - Memory instructions between MFMAs ---------*- C++ -*-===//

#ifndef HEDDLE_AMD_EMIT_INTERLEAVE_H
#define HEDDLE_AMD_EMIT_INTERLEAVE_H

#include "Threads/Distribute/ThreadBuilder.h"

namespace heddle {

/// Tells AMD's back end to spread the reads and loads of `body` among its
/// matrix instructions, between each barrier and the next. Those cover K in
/// `slices`.
void interleave(ThreadBuilder &b, mlir::Block &body, int64_t slices);

/// Cuts `loop` into phases of memory and of products, `parts` of each, and has
/// the later half of the block's waves run one phase behind the others. It
/// leaves the builder after all of that.
void stagger(ThreadBuilder &b, mlir::scf::ForOp loop, int64_t parts);

} // namespace heddle

#endif // HEDDLE_AMD_EMIT_INTERLEAVE_H
