//===- Steps.h - The steps from linalg to tiles -----------------*- C++ -*-===//
//
// docs/ops.md says what each of these does and when it refuses.
//
//===----------------------------------------------------------------------===//

#ifndef HEDDLE_LINALG_STEPS_H
#define HEDDLE_LINALG_STEPS_H

#include "Support/Rewrite.h"
#include "Tile/IR/TileOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace heddle {

//===----------------------------------------------------------------------===//

PlannedRewrite planFuseLayers(mlir::Operation *scope);
PlannedRewrite planChannelsLast(mlir::Operation *scope);

/// Works on a copy, since upstream's bufferization can fail half-way.
PlannedRewrite planBufferize(mlir::Operation *scope);

/// Takes all of `targets` at once, because one may be rebuilt with another.
PlannedRewrite planFlattenLoops(llvm::ArrayRef<mlir::Operation *> targets);

struct SplitOptions {
  Coord tile;
  int64_t depth;
  /// 0 for as many as give each multiprocessor a block.
  int64_t parts;
  bool isAtomic;
};

/// Marks the op that adds up the parts, for which a plain kernel is meant.
constexpr llvm::StringLiteral kPartsAttr = "heddle.parts";

PlannedRewrite planSplitReduction(mlir::linalg::LinalgOp op,
                                  SplitOptions options);

/// How weights of f32 meet values of 16 bits: as they are, as a high and a low
/// part of the values' type, or rounded to that type.
enum class AttentionWeights : uint8_t { Wide, Split, Narrow };

/// `tile` is so many queries by so many keys.
PlannedRewrite planAttentionKernel(mlir::linalg::SoftmaxOp softmax, Coord tile,
                                   int64_t warps, AttentionWeights weights);

struct BlockOrder {
  /// The rows of clusters that blocks go down before moving right.
  int64_t groupRows = 1;
  /// The rows of tiles in a cluster.
  int64_t clusterRows = 1;
};
/// Takes all of `roots` at once, because one may be fused into another.
PlannedRewrite planTileToBlocks(llvm::ArrayRef<mlir::Operation *> roots,
                                Coord tile, BlockOrder order);

PlannedRewrite planTileReduction(mlir::Operation *op, int64_t depth);

/// `sizes` are M, N and K. One that is missing is found from `grid`.
PlannedRewrite planToTiles(mlir::scf::ForallOp grid,
                           llvm::ArrayRef<std::optional<int64_t>> sizes,
                           int64_t warps);

//===----------------------------------------------------------------------===//

} // namespace heddle

#endif // HEDDLE_LINALG_STEPS_H
