//===- Twin.cpp - A payload that computes in f64 --------------------------===//

#include "Simulator/Verify/Twin.h"

#include "Support/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"

#include <span>

using namespace mlir;
using namespace heddle::sim;

static bool isWidened(Type type) {
  return isa<Float16Type, BFloat16Type, Float32Type>(
      getElementTypeOrSelf(type));
}

static Attribute widen(DenseElementsAttr numbers) {
  return numbers.mapValues(
      Float64Type::get(numbers.getContext()), [](const APFloat &number) {
        return APFloat(number.convertToDouble()).bitcastToAPInt();
      });
}

static void replaceTypes(ModuleOp module) {
  Type f64 = Float64Type::get(module.getContext());
  AttrTypeReplacer replacer;
  replacer.addReplacement(
      [&](FloatType type) { return isWidened(type) ? f64 : type; });
  replacer.addReplacement([&](FloatAttr number) {
    return isWidened(number.getType())
               ? FloatAttr::get(f64, number.getValueAsDouble())
               : number;
  });
  replacer.addReplacement([](DenseElementsAttr numbers) {
    return isWidened(numbers.getType()) ? widen(numbers) : numbers;
  });
  replacer.addReplacement([](DenseResourceElementsAttr resource) {
    return std::pair(isWidened(resource.getType())
                         ? widen(DenseElementsAttr::getFromRawBuffer(
                               resource.getType(), resource.getData()))
                         : resource,
                     WalkResult::skip());
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

OwningOpRef<ModuleOp> heddle::sim::createTwin(ModuleOp module) {
  if (holdsOpOf(module, {"gpu.", "nvgpu.", "amdgpu.", "llvm.", "tile.",
                         "memref.view", "vector.bitcast", "tensor.bitcast"}))
    return nullptr;
  OwningOpRef<ModuleOp> twin = module.clone();
  SmallVector<std::tuple<arith::BitcastOp, Type, Type>> bitcasts;
  twin->walk([&](arith::BitcastOp op) {
    bitcasts.emplace_back(op, op.getIn().getType(), op.getType());
  });
  replaceTypes(*twin);

  // Bits are those of the type that the payload names.
  for (auto [op, from, to] : bitcasts) {
    ImplicitLocOpBuilder b(op.getLoc(), op);
    Value value = op.getIn();
    if (isWidened(from))
      value = arith::TruncFOp::create(b, from, value);
    value = arith::BitcastOp::create(b, to, value);
    if (isWidened(to))
      value = arith::ExtFOp::create(b, op.getType(), value);
    op.replaceAllUsesWith(value);
    op.erase();
  }
  twin->walk([](Operation *op) {
    if (isa<arith::ExtFOp, arith::TruncFOp>(op) &&
        op->getOperand(0).getType() == op->getResult(0).getType()) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
    }
  });
  ScopedDiagnosticHandler quiet(module.getContext(),
                                [](Diagnostic &) { return success(); });
  return succeeded(verify(*twin)) ? std::move(twin) : nullptr;
}

Values heddle::sim::widenForTwin(const Values &values) {
  if (!isWidened(values.element))
    return values;
  Values wide(Float64Type::get(values.element.getContext()), values.shape);
  std::ranges::copy(std::as_bytes(std::span<const double>(values.toDoubles())),
                    wide.bytes.begin());
  return wide;
}

void heddle::sim::skewSums(ModuleOp module, int bits, bool startsLarge) {
  double sign = startsLarge ? 1 : -1;
  module.walk([&](linalg::LinalgOp op) {
    auto sum = op.getBlock()->getTerminator()->getNumOperands() == 1
                   ? op.getBlock()
                         ->getTerminator()
                         ->getOperand(0)
                         .getDefiningOp<arith::AddFOp>()
                   : nullptr;
    if (!sum || !op.getNumReductionLoops() ||
        !(sum.getType().isF32() || sum.getType().isF64()))
      return;
    auto type = cast<FloatType>(sum.getType());
    OpOperand &term =
        sum->getOpOperand(sum.getLhs() == op.getRegionOutputArgs().front());
    ImplicitLocOpBuilder b(sum.getLoc(), sum);
    double factor =
        1 +
        std::ldexp(8 * sign, -std::min<int>(bits, type.getFPMantissaWidth()));
    term.set(arith::MulFOp::create(
        b, term.get(),
        arith::ConstantOp::create(b, b.getFloatAttr(type, factor))));
    sign = -sign;
  });
}
