//===- FlattenLoops.cpp - From many loops to M, N and K -------------------===//
//
// A convolution's M is (image, y, x), and its K (tap y, tap x, channel). Each
// such group of loops becomes one, and each operand a view along the new loops.
// After that, no step has to know that the op was not a matmul.
//
//===----------------------------------------------------------------------===//

#include "Linalg/FlattenLoops.h"

#include "Analysis/Aliasing.h"
#include "Analysis/Contraction.h"
#include "Analysis/HostWork.h"
#include "Linalg/Padding.h"
#include "Linalg/Steps.h"
#include "Linalg/Views.h"
#include "Linalg/Windows.h"
#include "Support/Softmax.h"
#include "Tile/IR/TileOps.h"

#include "Analysis/MmaMetadata.h"
#include "Support/Refusal.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

using namespace mlir;
using namespace heddle;
using linalg::LinalgOp;

/// Puts tile.decompress for whatever computes it, so that later steps know it.
static void nameSparseFactors(RewriterBase &rewriter, LinalgOp op) {
  std::optional<Contraction> contraction =
      llvm::expectedToOptional(matchContraction(op, LoopForm::Linear));
  for (unsigned side = 0; contraction && side < 2; ++side) {
    Value value = NarrowOperand(contraction->factors[side].value).value;
    std::optional<SparseBody> body = matchSparseBody(op, value);
    if (!body)
      continue;
    ImplicitLocOpBuilder b(value.getLoc(), value.getDefiningOp());
    Value start =
        arith::MulIOp::create(b, linalg::IndexOp::create(b, body->half),
                              arith::ConstantIndexOp::create(b, 4));
    Value place = arith::AddIOp::create(
        b, start, linalg::IndexOp::create(b, body->place));
    rewriter.replaceAllUsesWith(
        value,
        tile::DecompressOp::create(b, value.getType(), body->first,
                                   body->second, body->positions, place));
    eraseDeadOps(rewriter, op);
    return;
  }
}

namespace {
/// An op, and the elementwise ops that would be fused with it.
class Flattener {
public:
  enum class Goal : uint8_t {
    /// M, N and K, or for other ops one reduction loop.
    Product,
    /// The fewest loops.
    Merged,
    /// The same, in a fixed order even if none merge.
    Sums
  };
  Flattener(LinalgOp root, const FusionGroup &group, Goal goal)
      : root(root), group(group), goal(goal), members(group.getMembers()),
        b(root.getLoc(), root) {}

  /// Returns each member's successor; nothing if the loops are flat already.
  DenseMap<Operation *, Operation *> run(RewriterBase &rewriter);

private:
  IndexedBuffer describe(LinalgOp member, OpOperand &operand);
  NewLoop toDigits(ArrayRef<unsigned> old) const;
  void addParallelLoops(ArrayRef<unsigned> old, bool mayMerge);
  bool isStrided(const NewLoop &loop);
  bool isWindowed();
  void mergeParallelLoops(ArrayRef<unsigned> old);
  void chooseLoops();
  bool isFlatAlready();
  std::pair<Value, AffineMap> getView(LinalgOp member, OpOperand &operand,
                                      ArrayRef<NewLoop> own);

  LinalgOp root;
  const FusionGroup &group;
  Goal goal;
  SmallVector<LinalgOp> members;
  ImplicitLocOpBuilder b;
  SmallVector<OpFoldResult> extents;
  /// The parallel ones, and then any reduction.
  SmallVector<NewLoop> loops;
  unsigned reductions = root.getNumReductionLoops() > 0;
  llvm::MapVector<Value, Padding> paddings;
  llvm::MapVector<std::pair<Value, AffineMap>, std::pair<Value, AffineMap>>
      views;
};
} // namespace

IndexedBuffer Flattener::describe(LinalgOp member, OpOperand &operand) {
  AffineMap map =
      member.getMatchingIndexingMap(&operand).compose(group.getLoopMap(member));
  IndexedBuffer result{operand.get(), map};
  auto type = cast<MemRefType>(result.buffer.getType());
  SmallVector<AffineExpr> indices(map.getResults());
  auto *padding = paddings.find(result.buffer);
  for (auto [dim, index] : llvm::enumerate(indices)) {
    // Nothing else would keep a window within a size known only at launch.
    bool isGuarded =
        isa<AffineBinaryOpExpr>(index) &&
        llvm::any_of(llvm::seq(map.getNumDims()),
                     [&, dim = dim, index = index](unsigned loop) {
                       return index.isFunctionOfDim(loop) &&
                              (type.isDynamicDim(dim) ||
                               !getConstantIntValue(extents[loop]));
                     });
    if (padding != paddings.end()) {
      memref::SubViewOp inside = padding->second.inside;
      int64_t low = inside.getStaticOffsets()[dim];
      index = index - low;
      isGuarded |= low || !ValueBoundsConstraintSet::areEqual(
                               inside.getMixedSizes()[dim],
                               {operand.get(), static_cast<int64_t>(dim)})
                               .value_or(false);
      result.buffer = padding->second.source;
    }
    if (isGuarded)
      result.guarded.push_back(dim);
  }
  result.map = AffineMap::get(map.getNumDims(), 0, indices, b.getContext());
  return result;
}

NewLoop Flattener::toDigits(ArrayRef<unsigned> old) const {
  return llvm::map_to_vector<2>(
      old, [&](unsigned loop) { return Digit{loop, extents[loop]}; });
}

bool Flattener::isStrided(const NewLoop &loop) {
  return llvm::all_of(members, [&](LinalgOp member) {
    return llvm::all_of(getBufferOperands(member), [&](OpOperand *operand) {
      return isStridedAlong(describe(member, *operand), loop);
    });
  });
}

bool Flattener::isWindowed() {
  return !paddings.empty() ||
         !llvm::all_of(root.getIndexingMapsArray(), [](AffineMap map) {
           return map.isProjectedPermutation(/*allowZeroInResults=*/true);
         });
}

void Flattener::mergeParallelLoops(ArrayRef<unsigned> old) {
  // A body that asks for a merged loop's index would have to divide.
  llvm::SmallDenseSet<unsigned> asked;
  for (LinalgOp member : members)
    member->walk([&](linalg::IndexOp index) {
      if (unsigned loop = group.getRootLoops(member)[index.getDim()];
          loop != FusionGroup::kUnitLoop)
        asked.insert(loop);
    });
  for (unsigned loop : old) {
    if (isOneInteger(extents[loop]))
      continue;
    NewLoop merged = loops.empty() ? NewLoop() : loops.back();
    merged.push_back({loop, extents[loop]});
    // A window is gathered anyway, so all but the last loop may as well merge.
    if (!loops.empty() &&
        (isWindowed() ? loop != old.back()
                      : isStrided(merged) && !asked.contains(loop) &&
                            !asked.contains(loops.back().back().loop)))
      loops.back() = merged;
    else
      loops.push_back({merged.back()});
  }
}

/// Merging fills tiles, but a view without strides costs index arithmetic and
/// loses TMA. So it is made only where the innermost loop alone would waste
/// much.
void Flattener::addParallelLoops(ArrayRef<unsigned> old, bool mayMerge) {
  constexpr int64_t kLongEnough = 512, kUsualTile = 128;
  if (old.empty())
    return;
  NewLoop merged = toDigits(old);
  int64_t inner =
      getConstantIntValue(merged.back().extent).value_or(kLongEnough);
  if (mayMerge && (isStrided(merged) || isWindowed() ||
                   (inner < kLongEnough && inner % kUsualTile)))
    loops.push_back(merged);
  else
    for (const Digit &digit : merged)
      loops.push_back({digit});
}

void Flattener::chooseLoops() {
  std::optional<Contraction> contraction;
  if (goal == Goal::Product)
    contraction =
        llvm::expectedToOptional(matchContraction(root, LoopForm::Linear));
  // The batch, M and N, each in the output's order.
  std::array<SmallVector<unsigned>, 3> parallel;
  for (AffineExpr index :
       root.getMatchingIndexingMap(root.getDpsInitOperand(0)).getResults()) {
    auto dim = dyn_cast<AffineDimExpr>(index);
    if (!dim)
      continue;
    bool inLhs = contraction &&
                 usesLoop(root, contraction->factors[0], dim.getPosition());
    bool inRhs = contraction &&
                 usesLoop(root, contraction->factors[1], dim.getPosition());
    parallel[inLhs == inRhs ? 0 : inLhs ? 1 : 2].push_back(dim.getPosition());
  }
  if (goal != Goal::Product)
    mergeParallelLoops(parallel.front());
  else
    for (auto [role, old] : llvm::enumerate(parallel))
      addParallelLoops(old, /*mayMerge=*/role > 0);

  // K takes the order of the first input that has all of it, with a window's
  // taps outermost: then a tile has one tap, and a thread tests the padding
  // once for each row.
  SmallVector<unsigned> depth;
  root.getReductionDims(depth);
  AffineMap order =
      std::ranges::max(root.getIndexingMapsArray(), {}, [&](AffineMap map) {
        return llvm::count_if(
            depth, [&](unsigned loop) { return map.isFunctionOfDim(loop); });
      });
  ArrayRef<AffineExpr> indices = order.getResults();
  std::ranges::sort(depth, {}, [&](unsigned loop) {
    const AffineExpr *place = llvm::find(indices, b.getAffineDimExpr(loop));
    return std::pair(place == indices.end() ? -1 : place - indices.begin(),
                     loop);
  });
  if (reductions)
    loops.push_back(toDigits(depth));
}

bool Flattener::isFlatAlready() {
  // A tile.unfold has no strides, whatever its type says, for another view.
  bool isUnfolded = llvm::any_of(members, [](LinalgOp member) {
    return llvm::any_of(member->getOperands(), [](Value operand) {
      return operand.getDefiningOp<tile::UnfoldOp>();
    });
  });
  return (isUnfolded || (goal != Goal::Sums && paddings.empty() &&
                         loops.size() == root.getNumLoops())) &&
         !llvm::errorToBool(checkTileForm(root, LoopForm::Flat));
}

std::pair<Value, AffineMap>
Flattener::getView(LinalgOp member, OpOperand &operand, ArrayRef<NewLoop> own) {
  if (!isa<MemRefType>(operand.get().getType()))
    return {operand.get(), AffineMap::get(own.size(), 0, b.getContext())};
  IndexedBuffer indexed = describe(member, operand);
  std::pair<Value, AffineMap> &view = views[{operand.get(), indexed.map}];
  if (!view.first && member.isDpsInit(&operand) &&
      isTemporary(operand.get(), llvm::to_vector_of<Operation *>(members))) {
    // Only the group sees it, so it may as well be flat, and later be
    // registers.
    bool isRow =
        llvm::any_of(loops.empty() || !reductions ? NewLoop() : loops.back(),
                     [&](const Digit &digit) {
                       return indexed.map.isFunctionOfDim(digit.loop);
                     });
    auto sizes = llvm::map_to_vector(
        ArrayRef(loops).drop_back(isRow ? 0 : reductions),
        [&](const NewLoop &loop) { return getExtent(b, loop); });
    view = {
        memref::AllocOp::create(b, sizes, getElementTypeOrSelf(operand.get())),
        b.getMultiDimIdentityMap(sizes.size())};
    OpBuilder after(b.getContext());
    after.setInsertionPointAfter(members.back());
    memref::DeallocOp::create(after, b.getLoc(), view.first);
  } else if (!view.first) {
    view = createView(b, indexed, loops);
  }
  return {view.first, AffineMap::get(own.size(), 0, view.second.getResults(),
                                     b.getContext())};
}

DenseMap<Operation *, Operation *> Flattener::run(RewriterBase &rewriter) {
  for (OpOperand *input : root.getDpsInputOperands())
    if (auto padding = findPadding(input->get(), root);
        padding && staysUntil(*padding, members.back()) &&
        !llvm::is_contained(root.getDpsInits(), input->get()) &&
        canLeaveOut(*padding, *input))
      paddings.insert({input->get(), *padding});
  Operation *before = members.back()->getPrevNode();
  b.setInsertionPoint(members.back());
  for (Range range : root.createLoopRanges(b, b.getLoc()))
    extents.push_back(range.size);
  chooseLoops();
  if (isFlatAlready()) {
    while (members.back()->getPrevNode() != before)
      members.back()->getPrevNode()->erase();
    return DenseMap<Operation *, Operation *>();
  }

  for (OpOperand *input : root.getDpsInputOperands())
    if (auto *padding = paddings.find(input->get()); padding != paddings.end())
      selectBorder(padding->second, *input);
  SmallVector<SmallVector<std::pair<Value, AffineMap>>> operands;
  auto getLoops = [&](LinalgOp member) {
    bool hasRows =
        isReduction(member) ||
        (reductions && llvm::any_of(loops.back(), [&](const Digit &digit) {
           return llvm::is_contained(group.getRootLoops(member), digit.loop);
         }));
    return ArrayRef(loops).drop_back(hasRows ? 0 : reductions);
  };
  for (LinalgOp member : members) {
    assertSizesAgree(b, member,
                     group.select(member, extents, b.getIndexAttr(1)));
    operands.push_back(
        llvm::map_to_vector(member->getOpOperands(), [&](OpOperand &operand) {
          return getView(member, operand, getLoops(member));
        }));
  }
  DenseMap<Operation *, Operation *> successors;
  for (auto [member, own] : llvm::zip(members, operands))
    successors[member] =
        rebuildOnLoops(b, member, group.getRootLoops(member), getLoops(member),
                       isReduction(member), own);

  for (LinalgOp member : members)
    rewriter.eraseOp(member);
  for (auto &[buffer, padding] : paddings) {
    for (Operation *op :
         {padding.copy, padding.fill, padding.inside.getOperation()}) {
      successors[op] = nullptr;
      rewriter.eraseOp(op);
    }
  }
  llvm::SetVector<Value> buffers;
  buffers.insert_range(llvm::make_first_range(views.keys()));
  for (Value buffer : buffers)
    eraseIfUnused(rewriter, buffer);
  return successors;
}

SmallVector<std::pair<Operation *, LinalgOp>>
heddle::flattenAsSums(RewriterBase &rewriter, LinalgOp root,
                      const FusionGroup &group) {
  SmallVector<LinalgOp> members = group.getMembers();
  auto successors = Flattener(root, group, Flattener::Goal::Sums).run(rewriter);
  return llvm::map_to_vector(members, [&](LinalgOp member) {
    Operation *op = member;
    return std::pair(op, cast<LinalgOp>(successors.lookup_or(op, op)));
  });
}

PlannedRewrite heddle::planFlattenLoops(ArrayRef<Operation *> targets,
                                        bool mergesAll) {
  for (Operation *op : targets) {
    auto structured = dyn_cast<DestinationStyleOpInterface>(op);
    if (!isa<LinalgOp, linalg::SoftmaxOp>(op))
      return refuse(op, "'" + op->getName().getStringRef() +
                            "' is not a structured op");
    if (llvm::Error error = checkIsOnBuffers(structured))
      return error;
    if (llvm::Error error = checkSoftmaxes(op))
      return error;
    if (auto linalgOp = dyn_cast<LinalgOp>(op))
      if (llvm::Error error = checkTileForm(linalgOp, LoopForm::Linear))
        return error;
  }
  return [targets = llvm::to_vector(targets),
          mergesAll](RewriterBase &rewriter) {
    SmallVector<Operation *> roots, others;
    for (Operation *target : targets) {
      auto softmax = dyn_cast<linalg::SoftmaxOp>(target);
      for (Operation *op :
           softmax ? expandSoftmax(rewriter, softmax) : SmallVector{target})
        (mergesAll || isReduction(op) ||
                 llvm::errorToBool(
                     checkTileForm(cast<LinalgOp>(op), LoopForm::Flat))
             ? roots
             : others)
            .push_back(op);
    }
    // From the last, so that a padding is taken before its copy joins the layer
    // before.
    size_t count = roots.size();
    // Tiling fuses around whichever comes first.
    roots.append(others);
    DenseMap<Operation *, size_t> places;
    for (auto [place, op] : llvm::enumerate(roots))
      places[op] = place;
    llvm::SetVector<Operation *> scopes;
    for (Operation *root : llvm::reverse(ArrayRef(roots).take_front(count))) {
      if (!root)
        continue;
      scopes.insert(root->getParentOp());
      nameSparseFactors(rewriter, cast<LinalgOp>(root));
      // Any target may be rebuilt, or erased, with another.
      SmallVector<std::pair<Operation *, size_t>> moved;
      // Siblings must get the same views of what they share, to be fused later.
      FusionGroup group(cast<LinalgOp>(root), FusionGroup::Reach::Siblings);
      group.addNeighbors([&](Operation *op) {
        return !isReduction(op) || places.contains(op);
      });
      Flattener flattener(cast<LinalgOp>(root), group,
                          mergesAll && !isReduction(root)
                              ? Flattener::Goal::Merged
                              : Flattener::Goal::Product);
      for (auto [old, successor] : flattener.run(rewriter)) {
        if (auto found = places.find(old); found != places.end()) {
          moved.emplace_back(roots[found->second] = successor, found->second);
          places.erase(found);
        }
      }
      places.insert_range(moved);
    }
    for (Operation *scope : scopes)
      eraseDeadOps(rewriter, scope);
    llvm::erase(roots, nullptr);
    return roots;
  };
}
