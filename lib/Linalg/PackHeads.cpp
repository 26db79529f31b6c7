//===- PackHeads.cpp - Heads that share keys, in one tile -----------------===//
//
// In grouped-query attention, a few heads read the same keys. With few queries,
// their loop and the heads' become one, so that a block reads those keys once.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Aliasing.h"
#include "Analysis/HostWork.h"
#include "Linalg/Attention.h"
#include "Linalg/FusionGroup.h"
#include "Linalg/Views.h"
#include "Tile/IR/TileOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace heddle;
using linalg::LinalgOp;

/// The loops of an op, or the dimensions of a buffer, that become one. It takes
/// the place of the last.
using Axes = SmallVector<unsigned, 2>;

/// Where `map` has `loops` among its results; empty unless it has them all.
static Axes findResults(AffineMap map, const Axes &loops) {
  Axes dims;
  for (unsigned loop : loops) {
    std::optional<unsigned> dim =
        map.getResultPosition(getAffineDimExpr(loop, map.getContext()));
    if (!dim)
      return {};
    dims.push_back(*dim);
  }
  return dims;
}

static bool isDropped(const Axes &axes, unsigned index) {
  return llvm::is_contained(ArrayRef(axes).drop_back(), index);
}

/// The loops in `order`, with `axes` merged.
static SmallVector<NewLoop> merge(ArrayRef<unsigned> order, const Axes &axes,
                                  ArrayRef<OpFoldResult> extents) {
  SmallVector<NewLoop> loops;
  for (unsigned old : order)
    if (!isDropped(axes, old))
      loops.push_back(llvm::map_to_vector<2>(
          old == axes.back() ? axes : Axes{old},
          [&](unsigned loop) { return Digit{loop, extents[loop]}; }));
  return loops;
}

namespace {
class HeadPacker {
public:
  explicit HeadPacker(const Attention &attention);

  bool isPossible();
  void run(RewriterBase &rewriter);

private:
  void addGroup(LinalgOp root, const Axes &loops);
  /// The dimensions that `use` has the query axes in.
  Axes getDims(OpOperand &use) const;
  /// Whether only this attention sees `buffer`, always with the axes in `dims`.
  bool isPrivate(Value buffer, const Axes &dims) const;
  /// `buffer` with `dims` merged, and the map from its new dimensions.
  std::pair<Value, AffineMap> getPacked(ImplicitLocOpBuilder &b, Value buffer,
                                        const Axes &dims);
  void rebuild(LinalgOp op);

  linalg::SoftmaxOp softmax;
  Axes softmaxDims;
  DenseMap<Operation *, Axes> loopsOf;
  std::map<std::pair<void *, Axes>, std::pair<Value, AffineMap>> packed;
  SmallVector<std::pair<Value, Value>> replaced;
};
} // namespace

HeadPacker::HeadPacker(const Attention &attention)
    : softmax(attention.softmax) {
  Axes scoreLoops, valueLoops;
  for (const Attention::QueryAxis &axis : attention.queryAxes) {
    softmaxDims.push_back(axis.dim);
    scoreLoops.push_back(axis.scoreLoop);
    valueLoops.push_back(axis.valueLoop);
  }
  addGroup(attention.scores, scoreLoops);
  addGroup(attention.values, valueLoops);
  // A cast of the weights is in neither group.
  for (OpOperand &use : softmax.getOutput().getUses())
    if (auto op = dyn_cast<LinalgOp>(use.getOwner());
        op && !loopsOf.contains(op) &&
        op.getMatchingIndexingMap(&use).isPermutation())
      loopsOf[op] = llvm::map_to_vector<2>(softmaxDims, [&](unsigned dim) {
        return op.getMatchingIndexingMap(&use).getDimPosition(dim);
      });
}

void HeadPacker::addGroup(LinalgOp root, const Axes &loops) {
  FusionGroup group(root);
  group.addNeighbors();
  for (LinalgOp member : group.getMembers())
    loopsOf[member] = findResults(group.getLoopMap(member), loops);
}

Axes HeadPacker::getDims(OpOperand &use) const {
  if (use.getOwner() == softmax)
    return softmaxDims;
  auto found = loopsOf.find(use.getOwner());
  return found == loopsOf.end()
             ? Axes()
             : findResults(
                   cast<LinalgOp>(use.getOwner()).getMatchingIndexingMap(&use),
                   found->second);
}

bool HeadPacker::isPrivate(Value buffer, const Axes &dims) const {
  auto alloc = buffer.getDefiningOp<memref::AllocOp>();
  return alloc && alloc.getType().getLayout().isIdentity() &&
         llvm::none_of(
             dims,
             [&](unsigned dim) { return alloc.getType().isDynamicDim(dim); }) &&
         llvm::all_of(buffer.getUses(), [&](OpOperand &use) {
           return isa<memref::DeallocOp>(use.getOwner()) ||
                  getDims(use) == dims;
         });
}

bool HeadPacker::isPossible() {
  auto canRebuild = [&](Operation *op, const Axes &loops) {
    return !loops.empty() && !op->hasAttr(kLaterAttr) &&
           op->getBlock() == softmax->getBlock() &&
           llvm::all_of(op->getOpOperands(), [&](OpOperand &use) {
             AffineMap map = cast<LinalgOp>(op).getMatchingIndexingMap(&use);
             // A tile.unfold has no strides for another view.
             return map.isProjectedPermutation(/*allowZeroInResults=*/true) &&
                    (!use.get().getDefiningOp<tile::UnfoldOp>() ||
                     llvm::none_of(loops, [&](unsigned loop) {
                       return map.isFunctionOfDim(loop);
                     }));
           });
  };
  return isPrivate(softmax.getInput(), softmaxDims) &&
         isPrivate(softmax.getOutput(), softmaxDims) &&
         llvm::all_of(loopsOf, [&](auto &entry) {
           return canRebuild(entry.first, entry.second);
         });
}

std::pair<Value, AffineMap>
HeadPacker::getPacked(ImplicitLocOpBuilder &b, Value buffer, const Axes &dims) {
  std::pair<Value, AffineMap> &view =
      packed[{buffer.getAsOpaquePointer(), dims}];
  if (view.first)
    return view;
  auto type = cast<MemRefType>(buffer.getType());
  auto order = llvm::to_vector(llvm::seq<unsigned>(type.getRank()));
  if (!isPrivate(buffer, dims))
    return view =
               createView(b, {buffer, b.getMultiDimIdentityMap(order.size())},
                          merge(order, dims,
                                memref::getMixedSizes(b, b.getLoc(), buffer)));
  auto alloc = buffer.getDefiningOp<memref::AllocOp>();
  ImplicitLocOpBuilder beside(alloc.getLoc(), alloc);
  auto sizes = llvm::map_to_vector(
      merge(order, dims, alloc.getMixedSizes()),
      [&](const NewLoop &loop) { return getExtent(beside, loop); });
  Value fresh = memref::AllocOp::create(beside, sizes, type.getElementType(),
                                        type.getMemorySpace());
  replaced.emplace_back(buffer, fresh);
  return view = {fresh, b.getMultiDimIdentityMap(sizes.size())};
}

void HeadPacker::rebuild(LinalgOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  const Axes &axes = loopsOf.at(op);
  auto extents = llvm::map_to_vector(op.createLoopRanges(b, b.getLoc()),
                                     [](Range range) { return range.size; });
  SmallVector<unsigned> order;
  op.getParallelDims(order);
  op.getReductionDims(order);
  SmallVector<NewLoop> loops = merge(order, axes, extents);
  SmallVector<AffineExpr> renamed(order.size());
  for (auto [index, loop] : llvm::enumerate(loops))
    for (const Digit &digit : loop)
      renamed[digit.loop] = b.getAffineDimExpr(index);

  auto operands = llvm::map_to_vector(op->getOpOperands(), [&](OpOperand &use) {
    AffineMap old = op.getMatchingIndexingMap(&use);
    AffineMap map = old.replaceDimsAndSymbols(renamed, {}, loops.size(), 0);
    if (Axes dims = getDims(use); !dims.empty()) {
      auto [view, fromDims] = getPacked(b, use.get(), dims);
      auto dropped = llvm::to_vector_of<int64_t>(ArrayRef(dims).drop_back());
      return std::pair(view, fromDims.compose(map.dropResults(dropped)));
    }
    // Such as a mask, which has queries but no heads.
    if (llvm::any_of(axes,
                     [&](unsigned loop) { return old.isFunctionOfDim(loop); }))
      return createView(b, {use.get(), old}, loops);
    return std::pair(use.get(), map);
  });
  rebuildOnLoops(b, op, llvm::to_vector(llvm::seq(op.getNumLoops())), loops,
                 op.getNumReductionLoops(), operands);
}

void HeadPacker::run(RewriterBase &rewriter) {
  auto ops = llvm::to_vector(loopsOf.keys());
  llvm::sort(ops,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  for (Operation *op : ops)
    rebuild(cast<LinalgOp>(op));
  ImplicitLocOpBuilder b(softmax.getLoc(), softmax);
  Value input = getPacked(b, softmax.getInput(), softmaxDims).first,
        output = getPacked(b, softmax.getOutput(), softmaxDims).first;
  rewriter.modifyOpInPlace(softmax, [&] {
    softmax->setOperands({input, output});
    softmax.setDimension(llvm::count_if(
        llvm::seq<unsigned>(softmax.getDimension()),
        [&](unsigned dim) { return !isDropped(softmaxDims, dim); }));
  });
  for (Operation *op : ops)
    rewriter.eraseOp(op);
  eraseDeadOps(rewriter, softmax->getParentOp());
  for (auto [old, fresh] : replaced) {
    old.replaceUsesWithIf(fresh, [](OpOperand &use) {
      return isa<memref::DeallocOp>(use.getOwner());
    });
    eraseIfUnused(rewriter, old);
  }
}

PlannedRewrite heddle::planPackHeads(Operation *softmax) {
  constexpr int64_t kLongest = 64;
  return [=](RewriterBase &rewriter) {
    std::optional<Attention> attention = llvm::expectedToOptional(
        matchAttention(cast<linalg::SoftmaxOp>(softmax)));
    if (attention && attention->queryAxes.size() > 1 &&
        llvm::all_of(attention->queryAxes, [](Attention::QueryAxis axis) {
          return ShapedType::isStatic(axis.size) && axis.size <= kLongest;
        }))
      if (HeadPacker packer(*attention); packer.isPossible())
        packer.run(rewriter);
    return SmallVector<Operation *>();
  };
}
