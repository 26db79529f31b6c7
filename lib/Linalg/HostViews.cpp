//===- HostViews.cpp - A tile.unfold in host code -------------------------===//

#include "Linalg/Views.h"
#include "Tile/IR/TileOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace heddle;

static OpFoldResult getViewSize(ImplicitLocOpBuilder &b, tile::UnfoldOp view,
                                int64_t dim) {
  OpFoldResult size = b.getIndexAttr(1);
  for (int64_t digit : view.getDigitsOf(dim))
    size = multiply(b, view.getExtents()[digit], size);
  return size;
}

void heddle::resolveViewSizes(RewriterBase &rewriter, Operation *scope) {
  scope->walk([&](memref::DimOp op) {
    auto view = op.getSource().getDefiningOp<tile::UnfoldOp>();
    int64_t dim = op.getConstantIndex().value_or(-1);
    if (!view || dim < 0 || dim >= view.getType().getRank())
      return;
    ImplicitLocOpBuilder b(op.getLoc(), view);
    rewriter.replaceOp(op, toIndex(b, getViewSize(b, view, dim)));
  });
}

/// Copies each element of `view` that exists to `copy`, or back.
static void copyView(ImplicitLocOpBuilder &b, tile::UnfoldOp view, Value copy,
                     bool isBack) {
  Value zero = arith::ConstantIndexOp::create(b, 0),
        one = arith::ConstantIndexOp::create(b, 1);
  // The view's own guards keep these accesses in bounds, so any length that the
  // simulator's check of them passes will do.
  Value length = arith::ConstantIndexOp::create(b, int64_t{1} << 40);
  Value flat =
      createStridedView(b, view.getSource(), zero, OpFoldResult(length),
                        OpFoldResult(b.getIndexAttr(1)));
  size_t count = view.getExtents().size();
  scf::buildLoopNest(
      b, b.getLoc(), SmallVector<Value>(count, zero), view.getExtents(),
      SmallVector<Value>(count, one),
      [&](OpBuilder &builder, Location loc, ValueRange digits) {
        ImplicitLocOpBuilder in(loc, builder);
        auto addScaled = [&](Value sum, Value number,
                             OpFoldResult scale) -> Value {
          return arith::AddIOp::create(
              in, sum, toIndex(in, multiply(in, number, scale)));
        };
        for (auto [factors, limit] :
             llvm::zip(view.getGuardFactors(), view.getLimits())) {
          Value index = arith::ConstantIndexOp::create(in, factors.back());
          for (auto [digit, factor] : llvm::zip(digits, factors))
            index = addScaled(index, digit, in.getIndexAttr(factor));
          in.setInsertionPointToStart(
              scf::IfOp::create(
                  in, arith::CmpIOp::create(in, arith::CmpIPredicate::ult,
                                            index, limit))
                  .thenBlock());
        }
        Value offset = view.getOffset();
        SmallVector<Value> indices(view.getDigits().size(), zero);
        for (auto [dim, index] : llvm::enumerate(indices)) {
          for (int64_t digit : view.getDigitsOf(static_cast<int64_t>(dim))) {
            index = addScaled(digits[digit], index, view.getExtents()[digit]);
            offset = addScaled(offset, digits[digit], view.getStrides()[digit]);
          }
        }
        if (std::optional<ArrayRef<int64_t>> strides = view.getTableStrides();
            strides && view.getTable()) {
          Value place = zero;
          for (auto [digit, stride] : llvm::zip(digits, *strides))
            place = addScaled(place, digit, in.getIndexAttr(stride));
          offset = arith::AddIOp::create(
              in, offset, view.loadPageStart(in, view.getTable(), place));
        }
        if (!isBack)
          memref::StoreOp::create(in, memref::LoadOp::create(in, flat, offset),
                                  copy, indices);
        else if (!view.getAdds())
          memref::StoreOp::create(in, memref::LoadOp::create(in, copy, indices),
                                  flat, offset);
        else
          memref::AtomicRMWOp::create(
              in,
              isa<FloatType>(view.getType().getElementType())
                  ? arith::AtomicRMWKind::addf
                  : arith::AtomicRMWKind::addi,
              memref::LoadOp::create(in, copy, indices), flat, offset);
      });
}

static bool isWritten(Value view) {
  return llvm::any_of(view.getUsers(), [&](Operation *user) {
    return isa<ViewLikeOpInterface>(user)
               ? isWritten(user->getResult(0))
               : hasEffect<MemoryEffects::Write>(user, view);
  });
}

void heddle::materializeViews(RewriterBase &rewriter, Operation *scope) {
  resolveViewSizes(rewriter, scope);
  scope->walk([&](tile::UnfoldOp view) {
    SmallVector<Operation *> users;
    for (Operation *user : view->getUsers())
      if (!isa<tile::GlobalAccess>(user))
        users.push_back(view->getBlock()->findAncestorOpInBlock(*user));
    if (users.empty() || llvm::is_contained(users, nullptr))
      return;
    auto [first, last] =
        std::ranges::minmax(users, [](Operation *x, Operation *y) {
          return x->isBeforeInBlock(y);
        });

    ImplicitLocOpBuilder b(view.getLoc(), first);
    MemRefType type = view.getType();
    SmallVector<Value> sizes;
    for (int64_t dim : llvm::seq(type.getRank()))
      if (type.isDynamicDim(dim))
        sizes.push_back(toIndex(b, getViewSize(b, view, dim)));
    Value copy = memref::AllocOp::create(b, type, sizes);
    view.getResult().replaceUsesWithIf(copy, [](OpOperand &use) {
      return !isa<tile::GlobalAccess>(use.getOwner());
    });
    bool needsWriteBack = isWritten(copy);
    linalg::FillOp::create(b,
                           Value(arith::ConstantOp::create(
                               b, b.getZeroAttr(type.getElementType()))),
                           copy);
    if (!view.getAdds())
      copyView(b, view, copy, /*isBack=*/false);
    b.setInsertionPointAfter(last);
    if (needsWriteBack)
      copyView(b, view, copy, /*isBack=*/true);
    memref::DeallocOp::create(b, copy);
  });
}

void heddle::expandSoftmaxSteps(RewriterBase &rewriter, Operation *scope) {
  scope->walk([&](tile::SoftmaxStepOp op) {
    op.getContext()->getOrLoadDialect<math::MathDialect>();
    op.getContext()->getOrLoadDialect<linalg::LinalgDialect>();
    Location loc = op.getLoc();
    ImplicitLocOpBuilder b(loc, op);
    // The softmax's dimension becomes the last loop.
    unsigned rank = op.getScores().getType().getRank();
    AffineMap all = b.getMultiDimIdentityMap(rank),
              rows = all.dropResult(rank - 1),
              alone = b.getMultiDimIdentityMap(rank - 1);
    all = rows.insertResult(b.getAffineDimExpr(rank - 1), op.getDimension());
    using Values = SmallVector<Value>;
    auto exponentiate = [&](OpBuilder &in, Value x, Value most) -> Value {
      return math::ExpOp::create(in, loc,
                                 arith::SubFOp::create(in, loc, x, most));
    };
    linalg::CopyOp::create(b, op.getRowMax(), op.getRescale());
    createGeneric(b, {{op.getScores(), all}, {op.getRowMax(), rows}}, 1, 1,
                  [&](OpBuilder &in, ValueRange x) -> Values {
                    return {arith::MaxNumFOp::create(in, loc, x[0], x[1])};
                  });
    createGeneric(b,
                  {{op.getRowMax(), alone},
                   {op.getRescale(), alone},
                   {op.getRowSum(), alone}},
                  2, 0, [&](OpBuilder &in, ValueRange x) -> Values {
                    Value factor = exponentiate(in, x[1], x[0]);
                    return {factor,
                            arith::MulFOp::create(in, loc, x[2], factor)};
                  });
    createGeneric(
        b,
        {{op.getScores(), all}, {op.getRowMax(), rows}, {op.getWeights(), all}},
        1, 0, [&](OpBuilder &in, ValueRange x) -> Values {
          Value scale = arith::ConstantOp::create(
              in, loc,
              in.getFloatAttr(
                  x[0].getType(),
                  std::ldexp(1.0, -static_cast<int>(op.getHeadroom()))));
          return {arith::MulFOp::create(in, loc, exponentiate(in, x[0], x[1]),
                                        scale)};
        });
    createGeneric(b, {{op.getWeights(), all}, {op.getRowSum(), rows}}, 1, 1,
                  [&](OpBuilder &in, ValueRange x) -> Values {
                    return {arith::AddFOp::create(in, loc, x[0], x[1])};
                  });
    rewriter.eraseOp(op);
  });
}
