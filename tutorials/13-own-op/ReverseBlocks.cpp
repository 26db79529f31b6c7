//===- ReverseBlocks.cpp - A step that runs a grid backwards --------------===//

#include "Support/Refusal.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "transform_ops/StepRunner.h"

#define GET_OP_CLASSES
#include "ReverseBlocks.h.inc"
#define GET_OP_CLASSES
#include "ReverseBlocks.cpp.inc"

using namespace mlir;

static void reverseBlocks(RewriterBase &rewriter, scf::ForallOp grid) {
  Location loc = grid.getLoc();
  rewriter.setInsertionPoint(grid);
  Value count = grid.getUpperBound(rewriter).front();
  Value one = arith::ConstantIndexOp::create(rewriter, loc, 1);
  Value last = rewriter.createOrFold<arith::SubIOp>(loc, count, one);

  rewriter.setInsertionPointToStart(grid.getBody());
  Value index = grid.getInductionVar(0);
  auto reversed = arith::SubIOp::create(rewriter, loc, last, index);
  rewriter.replaceAllUsesExcept(index, reversed, reversed);
}

static heddle::PlannedRewrite planReversal(Operation *op) {
  auto grid = cast<scf::ForallOp>(op);
  if (grid.getRank() != 1)
    return heddle::refuse(
        op, llvm::formatv("this grid has {0} dimensions", grid.getRank()),
        {"without cluster_m, tile_to_blocks makes a grid of one"});
  if (!grid.isNormalized())
    return heddle::refuse(op, "this grid does not count up from 0 by 1");
  return [=](RewriterBase &rewriter) {
    reverseBlocks(rewriter, grid);
    return SmallVector<Operation *>{op};
  };
}

DiagnosedSilenceableFailure
lesson::ReverseBlocksOp::apply(transform::TransformRewriter &rewriter,
                               transform::TransformResults &results,
                               transform::TransformState &state) {
  heddle::StepRunner runner(*this, rewriter, results, state);
  runner.planEach(runner.find(llvm::IsaPred<scf::ForallOp>, "grid"),
                  planReversal);
  return runner.finish();
}

void lesson::ReverseBlocksOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  transform::onlyReadsHandle(getTargetMutable(), effects);
  transform::modifiesPayload(effects);
}

namespace {
struct LessonExtension : transform::TransformDialectExtension<LessonExtension> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LessonExtension)

  LessonExtension() {
    declareGeneratedDialect<arith::ArithDialect>();
    registerTransformOps<lesson::ReverseBlocksOp>();
  }
};
} // namespace

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "ReverseBlocks", "1",
          [](DialectRegistry *registry) {
            registry->addExtensions<LessonExtension>();
          }};
}
