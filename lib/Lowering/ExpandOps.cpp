//===- ExpandOps.cpp - Ops that no conversion to LLVM takes ---------------===//

#include "Lowering/ExpandOps.h"
#include "Analysis/HandWritten/Accesses.h"
#include "Analysis/HandWritten/BlockCopy.h"
#include "Lowering/KernelMemory.h"
#include "Support/ModuleTarget.h"
#include "Support/Passes.h"
#include "Transforms/HandWritten/Teams.h"
#include "Transforms/HandWritten/Variables.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;

/// A team's first thread does its collective ops.
static void doCollectiveOpsOnce(gpu::GPUModuleOp module, const Chip &chip) {
  llvm::MapVector<Operation *, std::optional<Uniformity::Scope>> teams;
  module.walk([&](Operation *op) {
    auto ends = BlockCopy::getEnds(op);
    if (ends && ends->first == ends->second && !op->getNumResults())
      op->erase();
    else if (isCollective(op))
      teams[op] = getTeam(op, chip);
  });
  for (auto [op, team] : teams) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    if (team) {
      emitTeamBarrier(b, *team);
      Block *leader = emitLeaderBranch(b, *team);
      emitTeamBarrier(b, *team);
      op->moveBefore(leader->getTerminator());
      b.setInsertionPoint(op);
    }
    // Upstream would call a library of the host's.
    auto copy = dyn_cast<memref::CopyOp>(op);
    if (copy &&
        llvm::all_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>)) {
      linalg::CopyOp::create(b, copy.getSource(), copy.getTarget());
      op->erase();
    }
  }
}

static Value countThreads(ImplicitLocOpBuilder &b) {
  Value threads = gpu::BlockDimOp::create(b, gpu::Dimension::x);
  for (gpu::Dimension dim : {gpu::Dimension::y, gpu::Dimension::z})
    threads =
        arith::MulIOp::create(b, threads, gpu::BlockDimOp::create(b, dim));
  return threads;
}

/// Upstream's has several threads write one word, and no barrier before that is
/// used again. Here each warp's first lane leaves a total, and all add those
/// up.
static void expandAllReduce(gpu::AllReduceOp op, const Chip &chip) {
  Type type = op.getType();
  if (!op.getOp() && !op.getBody().hasOneBlock()) {
    op.setUniform(true);
    return;
  }
  IRRewriter rewriter(op);
  Value totals = createSharedVariable(
      rewriter, getKernelOrFunction(op),
      MemRefType::get(Chip::kMaxThreadsPerBlock / chip.lanesPerWarp, type,
                      AffineMap(),
                      rewriter.getAttr<gpu::AddressSpaceAttr>(
                          gpu::AddressSpace::Workgroup)),
      getByteWidth(type));
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto getIndex = [&](int64_t number) -> Value {
    return arith::ConstantIndexOp::create(b, number);
  };
  auto combine = [&](Value x, Value y) {
    if (op.getOp())
      return vector::makeArithReduction(
          b, b.getLoc(), gpu::convertReductionKind(*op.getOp()), x, y);
    IRMapping mapping;
    mapping.map(op.getBody().getArguments(), ValueRange{x, y});
    for (Operation &inner : op.getBody().front().without_terminator())
      b.clone(inner, mapping);
    return mapping.lookupOrDefault(
        op.getBody().front().getTerminator()->getOperand(0));
  };
  Value lanes = getIndex(chip.lanesPerWarp), threads = countThreads(b);
  Value warp = gpu::SubgroupIdOp::create(b, IntegerAttr());
  Value width = arith::IndexCastOp::create(
      b, b.getI32Type(),
      arith::MinUIOp::create(
          b, lanes,
          arith::SubIOp::create(b, threads,
                                arith::MulIOp::create(b, warp, lanes))));
  Value sum = op.getValue();
  for (int64_t distance = 1; distance < chip.lanesPerWarp; distance *= 2) {
    auto other = gpu::ShuffleOp::create(
        b, sum, arith::ConstantIntOp::create(b, distance, 32), width,
        gpu::ShuffleMode::XOR);
    sum = arith::SelectOp::create(b, other.getValid(),
                                  combine(sum, other.getShuffleResult()), sum);
  }
  b.setInsertionPointToStart(emitLeaderBranch(b, Uniformity::Scope::Warp));
  memref::StoreOp::create(b, sum, totals, warp);
  b.setInsertionPoint(op);
  gpu::BarrierOp::create(b);
  Value first = memref::LoadOp::create(b, totals, getIndex(0));
  auto loop = scf::ForOp::create(
      b, getIndex(1), arith::CeilDivUIOp::create(b, threads, lanes),
      getIndex(1), first, [](OpBuilder &, Location, Value, ValueRange) {});
  gpu::BarrierOp::create(b);
  b.setInsertionPointToStart(loop.getBody());
  scf::YieldOp::create(
      b, combine(loop.getRegionIterArg(0),
                 memref::LoadOp::create(b, totals, loop.getInductionVar())));
  rewriter.replaceOp(op, loop);
}

static void expandSubgroupOps(gpu::GPUModuleOp module, const Chip &chip) {
  module.walk([&](gpu::AllReduceOp op) { expandAllReduce(op, chip); });
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (isa<gpu::SubgroupReduceOp, gpu::SubgroupIdOp>(op))
      ops.push_back(op);
  });
  if (!ops.empty()) {
    RewritePatternSet patterns(module.getContext());
    populateGpuSubgroupIdPatterns(patterns);
    populateGpuBreakDownSubgroupReducePatterns(patterns, 32, /*benefit=*/2);
    populateGpuLowerSubgroupReduceToShufflePatterns(patterns,
                                                    chip.lanesPerWarp);
    populateGpuLowerClusteredSubgroupReduceToShufflePatterns(patterns,
                                                             chip.lanesPerWarp);
    (void)applyOpPatternsGreedily(
        ops, std::move(patterns),
        GreedyRewriteConfig().setStrictness(
            GreedyRewriteStrictness::ExistingAndNewOps));
  }
  module.walk([&](Operation *op) {
    if (!isa<gpu::SubgroupSizeOp, gpu::NumSubgroupsOp>(op))
      return;
    ImplicitLocOpBuilder b(op->getLoc(), op);
    Value result = arith::ConstantIndexOp::create(b, chip.lanesPerWarp);
    if (isa<gpu::NumSubgroupsOp>(op))
      result = arith::CeilDivUIOp::create(b, countThreads(b), result);
    op->replaceAllUsesWith(ValueRange(result));
    op->erase();
  });
}

/// Only a transfer can be unrolled into rows.
static void rewriteAsTransfers(gpu::GPUModuleOp module) {
  IRRewriter rewriter(module.getContext());
  auto rewrite = [&](auto op, auto replace) {
    VectorType type = op.getVectorType();
    if (type.getRank() < 2 ||
        isa<VectorType>(getElementTypeOrSelf(op.getBase())))
      return;
    rewriter.setInsertionPoint(op);
    replace(SmallVector<bool>(type.getRank(), true));
  };
  module.walk([&](vector::LoadOp op) {
    rewrite(op, [&](ArrayRef<bool> inBounds) {
      rewriter.replaceOpWithNewOp<vector::TransferReadOp>(
          op, op.getVectorType(), op.getBase(), op.getIndices(), std::nullopt,
          inBounds);
    });
  });
  module.walk([&](vector::StoreOp op) {
    rewrite(op, [&](ArrayRef<bool> inBounds) {
      rewriter.replaceOpWithNewOp<vector::TransferWriteOp>(
          op, op.getValueToStore(), op.getBase(), op.getIndices(), inBounds);
    });
  });
}

static void applyPatterns(gpu::GPUModuleOp module, RewritePatternSet patterns) {
  // Merging blocks would make two barriers, or two warp-wide ops, one.
  (void)applyPatternsGreedily(
      module, std::move(patterns),
      GreedyRewriteConfig().setRegionSimplificationLevel(
          GreedySimplifyRegionLevel::Disabled));
}

static Error expandVectorOps(gpu::GPUModuleOp module) {
  using namespace vector;
  RewritePatternSet masks(module.getContext());
  populateVectorMaskLoweringPatternsForSideEffectingOps(masks);
  populateVectorMultiReductionLoweringPatterns(
      masks, VectorMultiReductionLowering::InnerParallel);
  applyPatterns(module, std::move(masks));
  if (Error error = runPasses(module, "convert-vector-to-scf{full-unroll}"))
    return error;
  RewritePatternSet patterns(module.getContext());
  populateVectorToVectorCanonicalizationPatterns(patterns);
  populateVectorBitCastLoweringPatterns(patterns);
  populateVectorBroadcastLoweringPatterns(patterns);
  populateVectorContractLoweringPatterns(patterns,
                                         VectorContractLowering::OuterProduct);
  populateVectorMaskOpLoweringPatterns(patterns);
  populateVectorShapeCastLoweringPatterns(patterns);
  populateVectorInterleaveLoweringPatterns(patterns);
  populateVectorTransposeLoweringPatterns(patterns,
                                          VectorTransposeLowering::EltWise);
  populateVectorTransferLoweringPatterns(patterns, /*maxTransferRank=*/1);
  populateVectorMaskMaterializationPatterns(patterns,
                                            /*force32BitVectorIndices=*/false);
  populateVectorInsertExtractStridedSliceTransforms(patterns);
  populateVectorStepLoweringPatterns(patterns);
  populateVectorRankReducingFMAPattern(patterns);
  populateVectorGatherLoweringPatterns(patterns);
  applyPatterns(module, std::move(patterns));
  return Error::success();
}

Error heddle::expandOps(gpu::GPUModuleOp module, const Chip &chip) {
  doCollectiveOpsOnce(module, chip);
  expandSubgroupOps(module, chip);
  rewriteAsTransfers(module);
  // Our own kernels need none of these passes, and each costs compile time.
  if (holdsOpOf(module, {"linalg."}))
    if (Error error = runPasses(module, "convert-linalg-to-loops"))
      return error;
  if (holdsOpOf(module, {"vector.transfer", "vector.contract", "vector.mask",
                         "vector.create_mask", "vector.constant_mask",
                         "vector.multi_reduction", "vector.outerproduct",
                         "vector.transpose", "vector.shape_cast",
                         "vector.broadcast", "vector.step",
                         "vector.extract_strided", "vector.insert_strided",
                         "vector.interleave", "vector.gather", "vector.fma"}))
    if (Error error = expandVectorOps(module))
      return error;
  stateAlignments(module);
  if (holdsOpOf(module,
                {"memref.subview", "memref.expand_shape",
                 "memref.collapse_shape", "memref.extract_strided", "affine."}))
    return runPasses(
        module, "expand-strided-metadata,affine-expand-index-ops,lower-affine");
  return Error::success();
}
