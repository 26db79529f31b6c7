//===- Kinds.cpp - How the ops between products walk memory ---------------===//

#include "Linalg/Kinds.h"

#include "Analysis/Aliasing.h"
#include "Analysis/Contraction.h"
#include "Linalg/Combiner.h"
#include "Linalg/Steps.h"

using namespace mlir;
using namespace heddle;
using linalg::LinalgOp;
using utils::IteratorType;

std::optional<int64_t> heddle::countSteps(LinalgOp op, IteratorType kind) {
  int64_t steps = 1;
  for (auto [size, own] :
       llvm::zip(op.getStaticLoopRanges(), op.getIteratorTypesArray()))
    if (own == kind &&
        (ShapedType::isDynamic(size) || llvm::MulOverflow(steps, size, steps)))
      return std::nullopt;
  return steps;
}

/// The index along which the data of `input` lies in memory. A temporary is
/// fused away, so what counts is the input of the op that transposes into it.
static AffineExpr getStoredMinorIndex(LinalgOp op, OpOperand &input) {
  for (OpOperand &use : input.get().getUses()) {
    auto producer = dyn_cast<LinalgOp>(use.getOwner());
    if (!producer || !producer.isDpsInit(&use) || !getAllocation(input.get()) ||
        !producer.getMatchingIndexingMap(&use).isPermutation())
      continue;
    if (std::optional<unsigned> loop = findTransposedLoop(producer))
      return op.getMatchingIndexingMap(&input).getResult(
          *producer.getMatchingIndexingMap(&use).getResultPosition(
              getAffineDimExpr(*loop, op->getContext())));
  }
  return getMinorIndex(op, input);
}

StringRef heddle::getOpKind(Operation *op) {
  if (isa<linalg::SoftmaxOp>(op))
    return kSoftmax;
  auto structured = dyn_cast<LinalgOp>(op);
  if (!structured || lacksTileForm(op) || op->hasAttr(kPartsAttr) ||
      llvm::is_contained(structured.getStaticLoopRanges(), 0))
    return "";
  if (!isReduction(op))
    return findTransposedLoop(structured) ? kTranspose : kElementwise;

  // Unless one input has every loop, each element serves several results.
  SmallVector<int64_t> sizes = structured.getStaticLoopRanges();
  for (OpOperand *input : structured.getDpsInputOperands()) {
    AffineMap map = structured.getMatchingIndexingMap(input);
    if (!llvm::all_of(llvm::seq(map.getNumDims()), [&](unsigned loop) {
          return sizes[loop] == 1 || map.isFunctionOfDim(loop);
        }))
      continue;
    // A window with a single place, as in a global pooling, is a row.
    auto loops =
        llvm::map_to_vector(llvm::seq(map.getNumDims()), [&](unsigned loop) {
          return sizes[loop] == 1 ? getAffineConstantExpr(0, op->getContext())
                                  : getAffineDimExpr(loop, op->getContext());
        });
    if (!map.replaceDimsAndSymbols(loops, {}, map.getNumDims(), 0)
             .isProjectedPermutation(/*allowZeroInResults=*/true) ||
        input->get().getDefiningOp<tile::UnfoldOp>())
      return kWindow;
    if (!hasCombiner(op))
      return "";
    AffineExpr index = getStoredMinorIndex(structured, *input);
    auto minor = dyn_cast_if_present<AffineDimExpr>(
        index ? index.replaceDims(loops) : index);
    return minor && structured.getIteratorTypesArray()[minor.getPosition()] ==
                        IteratorType::parallel
               ? kColumnReduction
               : kRowReduction;
  }
  return "";
}

SmallVector<Operation *> heddle::findGroupRoots(ArrayRef<Operation *> ops,
                                                StringRef kind) {
  llvm::SmallPtrSet<Operation *, 16> taken;
  auto isFree = [&](Operation *op) { return !taken.contains(op); };
  auto findMembers = [&](Operation *root, bool hasRows) {
    auto op = dyn_cast<LinalgOp>(root);
    return op && !lacksTileForm(op)
               ? findRowGroup(op, !hasRows, isFree).getMembers()
               : SmallVector<LinalgOp>();
  };
  if (kind == kTranspose || kind == kElementwise)
    for (Operation *op : llvm::make_filter_range(ops, isReduction))
      taken.insert_range(findMembers(op, /*hasRows=*/false));
  SmallVector<Operation *> roots;
  for (Operation *op : ops) {
    if (!isFree(op))
      continue;
    StringRef own = getOpKind(op);
    if (own != kind && (own != kSoftmax || kind != kRowReduction))
      continue;
    SmallVector<LinalgOp> members =
        findMembers(op, kind == kRowReduction || kind == kColumnReduction);
    // A norm's later reductions read temporaries, so only its first one shows
    // which way memory runs.
    if (kind == kRowReduction && llvm::any_of(members, [&](LinalgOp member) {
          return member->isBeforeInBlock(op) &&
                 llvm::is_contained(ops, member) &&
                 getOpKind(member) == kColumnReduction;
        }))
      continue;
    roots.push_back(op);
    taken.insert_range(members);
  }
  return roots;
}
