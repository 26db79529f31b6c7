//===- Steps.h - The steps of a schedule ------------------------*- C++ -*-===//
//
// docs/ops.md says what each of these does and when it refuses.
//
//===----------------------------------------------------------------------===//

#ifndef HEDDLE_TRANSFORMS_STEPS_H
#define HEDDLE_TRANSFORMS_STEPS_H

#include "Tile/TileOps.h"
#include "Transforms/Rewrite.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace heddle {

//===----------------------------------------------------------------------===//
// Buffers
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

PlannedRewrite planLibraryCall(mlir::linalg::LinalgOp op);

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

/// `depth` is needed only if `grid` holds a contraction.
PlannedRewrite planToTiles(mlir::scf::ForallOp grid, Coord tile,
                           std::optional<int64_t> depth, int64_t warps);

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

PlannedRewrite planSpecializeAlignment(tile::KernelOp kernel);

PlannedRewrite planStageInShared(mlir::Operation *product, bool lhs, bool rhs);

struct MatrixOptions {
  MatrixFamily family;
  std::optional<int64_t> warps;
  bool allowsTf32 = false;
  /// The instruction's M; 0 for the largest that suits.
  int64_t size = 0;
  /// Whether narrower operands may be converted, exactly, in registers.
  bool widens = false;
  /// Whether to use a sparse or a block-scaled instruction.
  bool isAided = false;
  /// Whether sums of fp8 products leave wgmma, which keeps too few of their
  /// bits, every few instructions.
  bool promotesSums = true;
};
/// For every family but wgmma.
PlannedRewrite planWarpProduct(mlir::Operation *product, MatrixOptions options);
PlannedRewrite planWgmma(mlir::Operation *product, MatrixOptions options);

/// Refuses where the chip of `copy` has no cp.async.
llvm::Error checkHasAsyncCopy(mlir::Operation *copy);
PlannedRewrite planAsyncGroups(llvm::ArrayRef<tile::CopyOp> copies,
                               bool bypassL1);
PlannedRewrite planLdsLoads(llvm::ArrayRef<tile::CopyOp> copies);
PlannedRewrite planBufferAccesses(llvm::ArrayRef<tile::GlobalAccess> accesses);

struct TmaOptions {
  int64_t promotionBytes = 128;
  /// The widest swizzle to use.
  int64_t swizzleBytes = 128;
  /// Whether what TMA cannot do gets a remark, rather than being refused.
  bool skipsObstacles = false;
};
/// The chip of `op`, which is refused if it has no TMA.
llvm::Expected<const Chip &> getTmaTarget(mlir::Operation *op);
/// Takes copies and stores.
PlannedRewrite planTma(llvm::ArrayRef<tile::GlobalAccess> accesses,
                       TmaOptions options);
PlannedRewrite planSpecializeWarps(tile::KernelOp kernel,
                                   int64_t producerRegisters);
/// `blocks` is 0 for one on each multiprocessor.
PlannedRewrite planPersistent(tile::KernelOp kernel, int64_t blocks);
PlannedRewrite planClusters(tile::KernelOp kernel);
/// `chiplets` is 0 for the chip's own number.
PlannedRewrite planChipletOrder(tile::KernelOp kernel, int64_t chiplets);
PlannedRewrite planInterleave(tile::KernelOp kernel);
PlannedRewrite planSwizzle(tile::KernelOp kernel);

struct PipelineOptions {
  int64_t stages;
  bool peelEpilogue = false;
  bool printTable = false;
};
PlannedRewrite planPipeline(mlir::scf::ForOp loop, PipelineOptions options);

PlannedRewrite planPrefetchFragments(mlir::Operation *product);

PlannedRewrite planPeelMasks(tile::KernelOp kernel);

PlannedRewrite planCoalesceStores(tile::KernelOp kernel);

//===----------------------------------------------------------------------===//
// Threads
//===----------------------------------------------------------------------===//

PlannedRewrite planDistribute(tile::KernelOp kernel);
/// Takes linalg ops, all at once since they may share buffers.
PlannedRewrite planPerElement(llvm::ArrayRef<mlir::Operation *> ops);
} // namespace heddle

#endif // HEDDLE_TRANSFORMS_STEPS_H
