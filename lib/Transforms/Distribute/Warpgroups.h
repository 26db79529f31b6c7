//===- Warpgroups.h - A thread's part of a wgmma ----------------*- C++ -*-===//

#ifndef HEDDLE_TRANSFORMS_DISTRIBUTE_WARPGROUPS_H
#define HEDDLE_TRANSFORMS_DISTRIBUTE_WARPGROUPS_H

#include "Tile/TileOps.h"
#include "Transforms/Distribute/ThreadBuilder.h"

namespace heddle {

/// A ring's place in shared memory, in bytes, and one of its slots.
struct WgmmaSource {
  int64_t offset;
  mlir::Value slot;
};

/// `layout` is that of `acc`.
Fragment emitWgmma(ThreadBuilder &b, tile::WgmmaOp op,
                   std::array<WgmmaSource, 2> sources, const Fragment &acc,
                   const RegisterLayout &layout);

/// Waits for every wgmma, and returns `acc` as it then is.
Fragment emitWgmmaWait(ThreadBuilder &b, const Fragment &acc);

} // namespace heddle

#endif // HEDDLE_TRANSFORMS_DISTRIBUTE_WARPGROUPS_H
