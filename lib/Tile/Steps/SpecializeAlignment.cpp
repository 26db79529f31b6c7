//===- SpecializeAlignment.cpp - A variant for aligned sizes --------------===//

#include "Support/ModuleTarget.h"
#include "Support/RuntimeCalls.h"
#include "Tile/Analysis/AccessWidth.h"
#include "Tile/Analysis/RawBuffer.h"
#include "Tile/Steps/Steps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace heddle;

static Value buildTest(ImplicitLocOpBuilder &b, const LaunchFact &fact) {
  using enum LaunchFact::Kind;
  Value number = fact.subject;
  if (fact.kind != ValueIsMultiple) {
    auto metadata = memref::ExtractStridedMetadataOp::create(b, fact.subject);
    number = fact.kind == OffsetIsMultiple ? Value(metadata.getOffset())
                                           : metadata.getStrides()[fact.dim];
  }
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantOp::create(b,
                                     b.getIntegerAttr(number.getType(), value));
  };
  if (fact.kind == StrideIsAtMost)
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ule, number,
                                 constant(fact.multiple));
  if (fact.kind != StrideIsOne)
    number = arith::RemUIOp::create(b, number, constant(fact.multiple));
  return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, number,
                               constant(fact.kind == StrideIsOne));
}

/// What the host must test for a tile of `access` to be within a buffer's
/// range.
static SmallVector<LaunchFact> getRangeFacts(tile::GlobalAccess access) {
  SmallVector<int64_t> strides =
      access.getMemref().getType().getStridesAndOffset().first;
  SmallVector<LaunchFact> facts;
  for (auto [dim, walked] : llvm::enumerate(access.getDims())) {
    int64_t limit = getBufferStrideLimit(access, dim);
    if (walked >= 0 && ShapedType::isDynamic(strides[walked]))
      facts.push_back({LaunchFact::Kind::StrideIsAtMost, access.getMemref(),
                       walked, limit});
    else if (walked >= 0 && (strides[walked] < 0 || strides[walked] > limit))
      return {};
  }
  Operation *kernel = access->getParentOfType<tile::KernelOp>();
  bool isKnownToHost =
      !kernel->isAncestor(access.getMemref().getParentBlock()->getParentOp());
  return isKnownToHost && !access.getNear() && !tile::getUnfoldOp(access)
             ? facts
             : SmallVector<LaunchFact>();
}

/// The dynamic bounds of the kernel's loops; none unless the host knows all.
static llvm::SetVector<Value> findLoopBounds(tile::KernelOp kernel) {
  llvm::SetVector<Value> bounds;
  bool areKnown = true;
  kernel.walk([&](scf::ForOp loop) {
    Value bound = loop.getUpperBound();
    areKnown &= isZeroInteger(loop.getLowerBound()) &&
                getConstantIntValue(loop.getStep()).value_or(INT64_MAX) <=
                    tile::kMaxTileSide &&
                bound.getType().isIndex() && !getConstantIntValue(bound) &&
                !kernel->isAncestor(bound.getParentBlock()->getParentOp());
    bounds.insert(bound);
  });
  return areKnown ? bounds : llvm::SetVector<Value>();
}

PlannedRewrite heddle::planSpecializeAlignment(tile::KernelOp kernel) {
  llvm::Expected<const Chip &> chip = getTarget(kernel);
  if (!chip)
    return chip.takeError();
  SmallVector<std::pair<tile::GlobalAccess, AccessWidth>> widened;
  SmallVector<LaunchFact> facts;
  SmallVector<tile::GlobalAccess> near;
  kernel.walk([&](tile::GlobalAccess access) {
    if (SmallVector<LaunchFact> more = getRangeFacts(access);
        chip->hasRawBuffers() && !more.empty()) {
      near.push_back(access);
      llvm::append_range(facts, more);
    }
    AccessWidth best = proveAccessWidth(access, {.mayAssume = true});
    if (best.facts.empty() ||
        best.width <= static_cast<int64_t>(access.getWidth()))
      return;
    widened.emplace_back(access, best);
    for (LaunchFact fact : best.facts) {
      // A swizzled tensor map asks more of its start than of its pitches.
      if (fact.kind == LaunchFact::Kind::OffsetIsMultiple &&
          chip->hasTensorCopy())
        fact.multiple = TensorMapCall::kSwizzledAlignment /
                        getByteWidth(access.getTileType().getElementType());
      if (!llvm::is_contained(facts, fact))
        facts.push_back(fact);
    }
  });
  if (facts.empty())
    return keep(kernel);
  llvm::SetVector<Value> bounds;
  if (chip->prefersShortCounters())
    bounds = findLoopBounds(kernel);

  return [=](RewriterBase &rewriter) mutable {
    ImplicitLocOpBuilder b(kernel.getLoc(), kernel);
    Value aligned = arith::ConstantIntOp::create(b, 1, 1);
    for (const LaunchFact &fact : facts)
      aligned = b.createOrFold<arith::AndIOp>(buildTest(b, fact), aligned);
    for (Value bound : bounds)
      aligned = arith::AndIOp::create(
          b,
          arith::CmpIOp::create(
              b, arith::CmpIPredicate::ule, bound,
              arith::ConstantIndexOp::create(b, tile::kMaxShortLoop)),
          aligned);
    auto choice = scf::IfOp::create(b, aligned, /*withElseRegion=*/true);

    b.setInsertionPoint(choice.elseYield());
    auto general = cast<tile::KernelOp>(b.clone(*kernel));
    general.setLabel((kernel.getLabel() + "_general").str());
    rewriter.moveOpBefore(kernel, choice.thenYield());
    kernel.setShortLoops(!bounds.empty());
    for (tile::GlobalAccess access : near)
      access.setNear(true);
    for (auto [access, best] : widened) {
      access.setMinorDim(best.minorDim);
      access.setWidth(best.width);
    }
    return SmallVector<Operation *>{kernel, general};
  };
}
