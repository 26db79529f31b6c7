//===- Fuse.cpp - An op into a grid, or into a loop in one ----------------===//
//
// The tiling steps cut whole buffers, so the windows of a buffer cover it,
// once. An op that shares that buffer can be cut in the same way. Producers,
// consumers and siblings differ only in where their tiles go.
//
//===----------------------------------------------------------------------===//

#include "Linalg/Fuse.h"

#include "Analysis/Aliasing.h"
#include "Analysis/Contraction.h"
#include "Analysis/HostWork.h"
#include "Linalg/TileSizes.h"
#include "Linalg/Tiling.h"
#include "Linalg/Trial.h"
#include "Linalg/Views.h"
#include "Linalg/Windows.h"
#include "Support/Refusal.h"
#include "Support/Softmax.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace heddle;
using linalg::LinalgOp;
using llvm::Error;
using llvm::formatv;

Error heddle::gather(RewriterBase &rewriter, SmallVector<Operation *> ops) {
  llvm::sort(ops,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  SmallVector<Operation *> moving, frees;
  for (Operation *op = ops.front(); op != ops.back(); op = op->getNextNode()) {
    if (llvm::is_contained(ops, op)) {
      moving.push_back(op);
    } else if (llvm::any_of(moving, [&](Operation *own) {
                 return mayConflict(own, op);
               })) {
      if (!isa<memref::DeallocOp>(op))
        return refuse(op,
                      "this op must run between the ops that were to be fused");
      frees.push_back(op);
    }
  }
  for (Operation *op : moving)
    rewriter.moveOpBefore(op, ops.back());
  for (Operation *op : frees)
    rewriter.moveOpAfter(op, ops.back());
  return Error::success();
}

namespace {
/// The part of a loop that a block, or one trip of a loop in it, has.
struct Cut {
  SmallVector<OpFoldResult, 2> terms;
  OpFoldResult size;
};

/// An operand of an op in the grid.
struct Access {
  Operation *op;
  Window window;
  bool writes;
};

class Fuser {
public:
  Fuser(RewriterBase &rewriter, LinalgOp root, Operation *container)
      : rewriter(rewriter), root(root), loop(dyn_cast<scf::ForOp>(container)),
        grid(cast<scf::ForallOp>(loop ? loop->getParentOp() : container)),
        group(findRowGroup(
            root, isContraction(root, LoopForm::Linear),
            [](Operation *op) { return !op->hasAttr(kLaterAttr); })),
        cuts(root.getNumLoops()) {}

  Error run(llvm::SmallPtrSetImpl<Operation *> &done);

private:
  llvm::Expected<SmallVector<Access>> getAccesses(ArrayRef<Operation *> ops);
  bool isTrip(OpFoldResult term) {
    return loop && term == OpFoldResult(loop.getInductionVar());
  }
  bool findCuts(bool wantsFlow, bool onlyTrips = false);
  void cutAlike();
  bool isInLoop(LinalgOp member);
  Error checkCuts();
  LinalgOp placeTile(LinalgOp member, Operation *before);
  Error checkOrder(LinalgOp tiled, bool isEarlier);
  Error privatizeRepeated(LinalgOp tiled);

  RewriterBase &rewriter;
  LinalgOp root;
  scf::ForOp loop;
  scf::ForallOp grid;
  FusionGroup group;
  SmallVector<Access> inside;
  /// For each of the root's loops.
  SmallVector<Cut> cuts;
  SmallVector<OpFoldResult> extents;
};
} // namespace

llvm::Expected<SmallVector<Access>>
Fuser::getAccesses(ArrayRef<Operation *> ops) {
  SmallVector<Access> accesses;
  for (Operation *op : ops) {
    for (OpOperand *operand : getBufferOperands(op)) {
      llvm::Expected<Window> window = Window::get(operand->get(), grid);
      if (!window)
        return window.takeError();
      accesses.push_back({op, *window, isOutput(*operand)});
    }
    // A look-up has no window that another could equal.
    if (auto structured = dyn_cast<LinalgOp>(op))
      for (Value table : getLookedUp(structured))
        accesses.push_back({op, {table}, false});
  }
  return accesses;
}

/// Cuts the loops that index a buffer as the grid cuts that buffer. Data that
/// flows between the two decides first, and then an input that they share.
bool Fuser::findCuts(bool wantsFlow, bool onlyTrips) {
  bool isLinked = false;
  for (LinalgOp member : group.getMembers()) {
    for (OpOperand *operand : getBufferOperands(member)) {
      AffineMap map =
          getIndexingMap(*operand).compose(group.getLoopMap(member));
      for (const Access &access : inside) {
        if (access.window.buffer != operand->get() ||
            wantsFlow != (access.writes || isOutput(*operand)))
          continue;
        isLinked = true;
        for (auto [index, terms, size] :
             llvm::zip(map.getResults(), access.window.offsets,
                       access.window.sizes)) {
          auto dim = dyn_cast<AffineDimExpr>(index);
          auto isOutOfReach = [&](OpFoldResult term) {
            auto value = dyn_cast<Value>(term);
            return !value ||
                   (!isTrip(term) && value.getParentBlock() != grid.getBody());
          };
          auto isTaken = [&](const Cut &cut) {
            return llvm::any_of(cut.terms,
                                [&, &terms = terms](OpFoldResult term) {
                                  return llvm::is_contained(terms, term);
                                });
          };
          if (dim && terms.size() == 1 &&
              (!onlyTrips || (isTrip(terms.front()) &&
                              root.getIteratorTypesArray()[dim.getPosition()] ==
                                  utils::IteratorType::reduction)) &&
              cuts[dim.getPosition()].terms.empty() &&
              llvm::none_of(terms, isOutOfReach) &&
              llvm::none_of(cuts, isTaken))
            cuts[dim.getPosition()] = {terms, size};
        }
      }
    }
  }
  return isLinked;
}

/// A sibling shares no buffer along some of the grid's loops. One of its own
/// that is as long can be cut in the same way.
void Fuser::cutAlike() {
  for (const Access &access : inside) {
    for (auto [terms, size, whole] : llvm::zip(
             access.window.offsets, access.window.sizes,
             cast<MemRefType>(access.window.buffer.getType()).getShape())) {
      if (!access.writes || terms.size() != 1 || ShapedType::isDynamic(whole) ||
          !isa<Value>(terms.front()) ||
          cast<Value>(terms.front()).getParentBlock() != grid.getBody() ||
          llvm::any_of(cuts, [&, &terms = terms](const Cut &cut) {
            return cut.terms == terms;
          }))
        continue;
      for (auto [cut, length, kind] :
           llvm::zip(cuts, root.getStaticLoopRanges(),
                     root.getIteratorTypesArray())) {
        if (cut.terms.empty() && length == whole &&
            kind == utils::IteratorType::parallel) {
          cut = {terms, size};
          break;
        }
      }
    }
  }
}

bool Fuser::isInLoop(LinalgOp member) {
  return llvm::any_of(group.getRootLoops(member), [&](unsigned own) {
    return own != FusionGroup::kUnitLoop &&
           llvm::any_of(cuts[own].terms,
                        [&](OpFoldResult term) { return isTrip(term); });
  });
}

Error Fuser::checkCuts() {
  for (auto [cut, kind] : llvm::zip(cuts, root.getIteratorTypesArray()))
    if (kind == utils::IteratorType::reduction &&
        !llvm::all_of(cut.terms,
                      [&](OpFoldResult term) { return isTrip(term); }))
      return refuse(root, "each block has only a part of what this op reduces",
                    {"give each block whole rows: a tile that is at least as "
                     "long as they are"});
  if (loop && !isInLoop(root))
    return refuse(root, "this op would be the same on every trip of the loop",
                  {"fuse it into the grid"});
  return Error::success();
}

LinalgOp Fuser::placeTile(LinalgOp member, Operation *before) {
  ImplicitLocOpBuilder b(member.getLoc(), before);
  SmallVector<OpFoldResult> offsets, sizes;
  OpFoldResult zero = b.getIndexAttr(0);
  for (unsigned own : group.getRootLoops(member)) {
    Cut cut =
        own == FusionGroup::kUnitLoop ? Cut{{}, b.getIndexAttr(1)} : cuts[own];
    offsets.push_back(cut.terms.empty() ? zero : cut.terms.front());

    sizes.push_back(cut.size ? cut.size : extents[own]);
  }
  return replaceByTile(rewriter, b, member, offsets, sizes);
}

/// Each block, and each trip, must find what the whole ops would have.
Error Fuser::checkOrder(LinalgOp tiled, bool isEarlier) {
  llvm::Expected<SmallVector<Access>> accesses =
      getAccesses(tiled.getOperation());
  if (!accesses)
    return accesses.takeError();
  for (const Access &own : *accesses) {
    for (const Access &other : inside) {
      if ((!own.writes && !other.writes) ||
          !mayAlias(own.window.buffer, other.window.buffer))
        continue;
      bool isSame = own.window.sizes.size() == other.window.sizes.size() &&
                    own.window == other.window;
      if (!isSame && isEarlier && !own.writes)
        return refuse(
            other.op,
            "this op may overwrite what another block still has to read",
            {formatv("it is read at {0}", describe(tiled.getLoc()))});
      if (!isSame)
        return refuse(tiled,
                      "this op needs another part of a buffer than a "
                      "block has of it at that point",
                      {formatv("the other access is at {0}",
                               describe(other.op->getLoc()))});
      Block *common = tiled->getBlock()->findAncestorOpInBlock(*other.op)
                          ? tiled->getBlock()
                          : grid.getBody();
      if (common->findAncestorOpInBlock(*tiled)->isBeforeInBlock(
              common->findAncestorOpInBlock(*other.op)) != isEarlier ||
          (common != grid.getBody() && own.window.getHome(grid) != common))
        return refuse(tiled,
                      "this op and the loop each need the other's whole result",
                      {"fuse it into the grid"});
    }
  }
  return Error::success();
}

/// Several blocks may compute the same part of an output, as long as it is only
/// for themselves. Each then gets a buffer of its own.
Error Fuser::privatizeRepeated(LinalgOp tiled) {
  for (OpOperand &output : tiled.getDpsInitsMutable()) {
    Window window = llvm::cantFail(Window::get(output.get(), grid));
    auto isInWindow = [&](OpFoldResult term) {
      auto value = dyn_cast<Value>(term);
      return !value || value.getParentBlock() != grid.getBody() ||
             llvm::any_of(window.offsets, [&](ArrayRef<OpFoldResult> terms) {
               return llvm::is_contained(terms, term);
             });
    };
    if (grid->isAncestor(window.buffer.getParentBlock()->getParentOp()) ||
        llvm::all_of(inside, [&](const Access &access) {
          return llvm::all_of(access.window.offsets,
                              [&](ArrayRef<OpFoldResult> terms) {
                                return llvm::all_of(terms, isInWindow);
                              });
        }))
      continue;
    if (!isTemporary(window.buffer, grid.getOperation()))
      return refuse(tiled,
                    "several blocks would write the same part of this "
                    "op's output, which is needed outside the grid too",
                    {"cut the grid only along loops that this op has"});
    Block *home = window.getHome(grid);
    ImplicitLocOpBuilder b(tiled.getLoc(), hoistIndexing(*home));
    for (auto [dim, size] : llvm::enumerate(window.sizes))
      size =
          size ? size : memref::getMixedSize(b, b.getLoc(), window.buffer, dim);
    Value own = memref::AllocOp::create(b, window.sizes,
                                        getElementTypeOrSelf(window.buffer));
    b.setInsertionPoint(home->getTerminator());
    memref::DeallocOp::create(b, own);
    for (Operation *op : getBlockOps(grid))
      for (OpOperand *operand : getBufferOperands(op))
        if (llvm::cantFail(Window::get(operand->get(), grid)).buffer ==
            window.buffer)
          operand->set(own);
    eraseDeadOps(rewriter, grid);
    eraseIfUnused(rewriter, window.buffer);
  }
  return Error::success();
}

Error Fuser::run(llvm::SmallPtrSetImpl<Operation *> &done) {
  if (!group.isRootParallel())
    return refuse(root, "this op's output may overlap another of its operands, "
                        "so its blocks would race");
  if (Error error = getAccesses(getBlockOps(grid)).moveInto(inside))
    return error;
  bool flows = findCuts(/*wantsFlow=*/true);
  if (!findCuts(/*wantsFlow=*/false, /*onlyTrips=*/flows) && !flows)
    return refuse(root, "this op shares no buffer with the grid");
  if (!flows)
    cutAlike();
  else if (loop && !isInLoop(root))
    findCuts(/*wantsFlow=*/false);
  if (Error error = checkCuts())
    return error;

  SmallVector<LinalgOp> members = group.getMembers();
  auto isEarlier = llvm::map_to_vector(
      members, [&](LinalgOp member) { return member->isBeforeInBlock(grid); });
  auto all = llvm::to_vector_of<Operation *>(members);
  done.insert_range(all);
  all.push_back(grid);
  if (Error error = gather(rewriter, all))
    return error;
  ImplicitLocOpBuilder b(
      root.getLoc(), isEarlier.front() ? members.front() : grid.getOperation());
  for (Range range : root.createLoopRanges(b, b.getLoc()))
    extents.push_back(range.size);
  for (LinalgOp member : members)
    assertSizesAgree(b, member,
                     group.select(member, extents, b.getIndexAttr(1)));

  LinalgOp gridRoot = findRoot(grid);
  Operation *start = hoistIndexing(*grid.getBody()),
            *loopStart = loop ? hoistIndexing(*loop.getBody()) : nullptr,
            *afterLoop = loop ? loop->getNextNode() : nullptr;
  bool hasEntered = false;
  SmallVector<LinalgOp> tiles;
  for (auto [member, isBefore] : llvm::zip(members, isEarlier)) {
    Operation *place = isBefore ? start : grid.getBody()->getTerminator();
    if (isInLoop(member)) {
      place = isBefore ? loopStart : loop.getBody()->getTerminator();
      if (llvm::any_of(tiles, [&](LinalgOp earlier) {
            bool isTotal =
                isReduction(earlier) && earlier->getParentOp() == loop &&
                llvm::cantFail(Window::get(earlier.getDpsInits()[0], grid))
                        .getHome(grid) != loop.getBody();
            return (isTotal || (earlier->getParentOp() != loop &&
                                loop->isBeforeInBlock(earlier))) &&
                   mayConflict(earlier, member);
          }))
        return refuse(member,
                      "this op needs whole rows, of which each trip of "
                      "the loop has only a part",
                      {"make_softmax_online takes a softmax into a loop"});
      hasEntered = true;
    } else if (loop) {
      place = !hasEntered ? (isBefore ? start : loop)
              : isBefore  ? afterLoop
                          : place;
    }
    tiles.push_back(placeTile(member, place));
  }
  for (auto [tiled, isBefore] : llvm::zip(tiles, isEarlier))
    if (Error error = checkOrder(tiled, isBefore))
      return error;
  for (LinalgOp tiled : tiles)
    if (Error error = privatizeRepeated(tiled))
      return error;
  eraseDeadOps(rewriter, grid);
  recordRoot(grid, gridRoot);
  if (grid->hasAttr(kRowsAttr))
    grid->setAttr(kRowsAttr, rewriter.getStringAttr("fused"));
  return Error::success();
}

Error heddle::fuse(RewriterBase &rewriter, Operation *op, Operation *container,
                   llvm::SmallPtrSetImpl<Operation *> &done) {
  if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op)) {
    done.insert(op);
    op = *llvm::find_if(expandSoftmax(rewriter, softmax), isReduction);
  }
  return Fuser(rewriter, cast<LinalgOp>(op), container).run(done);
}

static Operation *getGrid(Operation *container) {
  return isa<scf::ForOp>(container) ? container->getParentOp() : container;
}

/// 2 if data flows between the neighbourhood of `op` and the grid, 1 if they
/// only read a buffer, and otherwise 0.
static int getCloseness(Operation *op, Operation *grid) {
  if (op->getBlock() != grid->getBlock())
    return 0;
  SmallVector<Operation *> members = {op};
  if (auto root = dyn_cast<LinalgOp>(op))
    members = llvm::to_vector_of<Operation *>(
        findRowGroup(root, isContraction(root, LoopForm::Linear), nullptr)
            .getMembers());
  int closeness = 0;
  for (Operation *member : members)
    for (Value buffer : member->getOperands())
      if (isa<MemRefType>(buffer.getType()) &&
          llvm::any_of(buffer.getUsers(),
                       [&](Operation *user) { return grid->isAncestor(user); }))
        closeness = std::max(closeness, 1 + mayConflict(member, grid));
  return closeness;
}

static Error fuseAll(RewriterBase &rewriter, SmallVector<Operation *> ops,
                     ArrayRef<Operation *> containers) {
  llvm::SmallPtrSet<Operation *, 16> done;
  // An op may be linked to its grid only through another of the ops.
  while (!ops.empty()) {
    Operation *next = ops.front(), *home = containers.front();
    int best = 0;
    for (Operation *op : ops)
      for (Operation *container : containers)
        if (int own = best == 2 ? 0 : getCloseness(op, getGrid(container));
            own > best)
          std::tie(best, next, home) = std::tuple(own, op, container);
    if (!best)
      return refuse(
          next, "this op shares no buffer with a grid beside it",
          {"first fuse the ops between the two; make_softmax_online takes a "
           "softmax, and two views of a buffer do not count as shared"});
    if (Error error = fuse(rewriter, next, home, done))
      return error;
    llvm::erase_if(ops, [&](Operation *op) { return done.contains(op); });
  }
  return Error::success();
}

static Error checkFusable(Operation *op) {
  if (!isHostWork(op))
    return refuse(
        op, isa<LinalgOp>(op)
                ? "this op is already inside a grid or a kernel"
                : formatv("'{0}' is not a structured op", op->getName()).str());
  for (auto check : {checkIsOnBuffers, checkSoftmaxes, checkArgumentsApart})
    if (Error error = check(op))
      return error;
  auto structured = dyn_cast<LinalgOp>(op);
  if (structured && llvm::is_contained(structured.getStaticLoopRanges(), 0))
    return refuse(op, "this op has a static size of 0, so nothing to tile");
  return structured ? checkTileForm(structured, LoopForm::Flat)
                    : Error::success();
}

PlannedRewrite heddle::planFuse(ArrayRef<Operation *> ops,
                                ArrayRef<Operation *> containers) {
  for (Operation *op : ops)
    if (Error error = checkFusable(op))
      return error;
  for (Operation *container : containers)
    if (getRecordedSizes(dyn_cast<scf::ForallOp>(getGrid(container))).empty())
      return refuse(container,
                    "this is neither a grid that tile_to_blocks or "
                    "tile_rows has made, nor a loop directly in one");

  using Work = std::pair<SmallVector<Operation *>, SmallVector<Operation *>>;
  llvm::MapVector<Operation *, Work> functions;
  auto getFunction = [](Operation *op) {
    return op->getParentWithTrait<OpTrait::IsIsolatedFromAbove>();
  };
  for (Operation *op : ops)
    functions[getFunction(op)].first.push_back(op);
  for (Operation *container : containers)
    if (functions.contains(getFunction(container)))
      functions[getFunction(container)].second.push_back(container);
  for (auto &[own, homes] : llvm::make_second_range(functions)) {
    if (homes.empty())
      return refuse(own.front(), "this op's function has none of the grids");
    Trial trial(own.front());
    auto getCopy = [&](Operation *op) { return trial[op]; };
    if (Error error = fuseAll(trial.rewriter, llvm::map_to_vector(own, getCopy),
                              llvm::map_to_vector(homes, getCopy)))
      return error;
  }
  return [functions](RewriterBase &rewriter) {
    for (const auto &[own, homes] : llvm::make_second_range(functions))
      llvm::cantFail(fuseAll(rewriter, own, homes));
    return SmallVector<Operation *>();
  };
}
