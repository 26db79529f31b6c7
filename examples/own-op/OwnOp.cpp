//===- OwnOp.cpp - A transform op outside Heddle --------------------------===//

#include "Support/Refusal.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "transform_ops/StepRunner.h"

#define GET_OP_CLASSES
#include "OwnOp.h.inc"
#define GET_OP_CLASSES
#include "OwnOp.cpp.inc"

using namespace mlir;

/// A step only reads. It returns a refusal, or a change that cannot fail.
static heddle::PlannedRewrite planDivision(Operation *division) {
  FloatAttr divisor;
  if (!matchPattern(division->getOperand(1), m_Constant(&divisor)))
    return heddle::keep(division);
  APFloat reciprocal = divisor.getValue();
  if (!divisor.getValue().getExactInverse(&reciprocal))
    return heddle::refuse(division, "this divisor has no exact reciprocal",
                          {"a power of two would work"});
  return [=](RewriterBase &rewriter) {
    rewriter.setInsertionPoint(division);
    Value factor = arith::ConstantOp::create(
        rewriter, division->getLoc(),
        rewriter.getFloatAttr(divisor.getType(), reciprocal));
    Operation *product = arith::MulFOp::create(rewriter, division->getLoc(),
                                               division->getOperand(0), factor);
    heddle::replaceWithSuccessor(rewriter, division, product);
    return SmallVector<Operation *>{product};
  };
}

DiagnosedSilenceableFailure
own::DivideByMultiplyingOp::apply(transform::TransformRewriter &rewriter,
                                  transform::TransformResults &results,
                                  transform::TransformState &state) {
  // The runner changes nothing unless every plan is accepted.
  heddle::StepRunner runner(*this, rewriter, results, state);
  runner.planEach(runner.find(llvm::IsaPred<arith::DivFOp>, "division"),
                  planDivision);
  return runner.finish();
}

void own::DivideByMultiplyingOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  transform::onlyReadsHandle(getTargetMutable(), effects);
  transform::modifiesPayload(effects);
}

namespace {
struct OwnExtension : transform::TransformDialectExtension<OwnExtension> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OwnExtension)

  OwnExtension() { registerTransformOps<own::DivideByMultiplyingOp>(); }
};
} // namespace

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "OwnOp", "1", [](DialectRegistry *registry) {
            registry->addExtensions<OwnExtension>();
          }};
}
