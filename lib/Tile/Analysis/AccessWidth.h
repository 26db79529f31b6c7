//===- AccessWidth.h - How wide a global access may be ----------*- C++ -*-===//

#ifndef HEDDLE_TILE_ANALYSIS_ACCESSWIDTH_H
#define HEDDLE_TILE_ANALYSIS_ACCESSWIDTH_H

#include "Tile/IR/TileOps.h"

namespace heddle {

/// A fact about a launch's arguments that the host can test.
struct LaunchFact {
  enum class Kind : uint8_t {
    ValueIsMultiple,
    OffsetIsMultiple,
    StrideIsMultiple,
    StrideIsOne,
    /// From 0 to `multiple`.
    StrideIsAtMost
  };
  Kind kind;
  /// An index for ValueIsMultiple; otherwise a memref.
  mlir::Value subject;
  int64_t dim = 0;
  int64_t multiple = 1;

  bool operator==(const LaunchFact &) const = default;
};

/// The `minor_dim` and `width` that a global access may claim.
struct AccessWidth {
  unsigned minorDim = 1;
  int64_t width = 1;
  /// What the claim rests on.
  llvm::SmallVector<LaunchFact> facts;
};

struct ProofOptions {
  /// Whether the proof may use facts known only at launch.
  bool mayAssume = false;
  /// Whether a run may be partly out of bounds.
  bool ignoresBound = false;
};

/// Finds the widest claim that can be proven. Arguments and allocations are
/// taken to start on 16 bytes, as every device allocator ensures.
AccessWidth proveAccessWidth(tile::GlobalAccess access,
                             ProofOptions options = {});

/// The same for the `width` of a gather, from how its indices are computed.
int64_t proveGatherWidth(tile::GatherOp gather);

/// Whether the pointer under `memref`, before its offset, starts on 16 bytes.
bool hasAlignedBase(mlir::Value memref);

} // namespace heddle

#endif // HEDDLE_TILE_ANALYSIS_ACCESSWIDTH_H
