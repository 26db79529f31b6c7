//===- TileRows.cpp - Reductions, a few rows to a block -------------------===//
//
// A row is all that one result is reduced from. A block that has whole rows can
// also run whatever else works on them, such as the rest of a norm.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Aliasing.h"
#include "Analysis/HostWork.h"
#include "Linalg/Combiner.h"
#include "Linalg/FlattenLoops.h"
#include "Linalg/TileSizes.h"
#include "Linalg/Tiling.h"
#include "Linalg/Views.h"
#include "Linalg/Windows.h"
#include "Support/Refusal.h"
#include "Support/Softmax.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace heddle;
using linalg::LinalgOp;
using llvm::formatv;
using Operand = std::pair<Value, AffineMap>;

static bool isUnfolded(Operation *op) {
  return llvm::any_of(op->getOperands(), [](Value operand) {
    return operand.getDefiningOp<tile::UnfoldOp>();
  });
}

static bool canSplit(const Combiner &combiner) {
  return !combiner.isScan &&
         (combiner.isIdempotent || !combiner.identities.empty());
}

/// What `output` has just been filled with; null if it has not.
static Value findFilledValue(OpOperand &output) {
  Value buffer = getRootBuffer(output.get());
  for (Operation *op = output.getOwner()->getPrevNode(); op;
       op = op->getPrevNode()) {
    if (auto fill = dyn_cast<linalg::FillOp>(op);
        fill && fill.output() == buffer &&
        fill.value().getType() == getElementTypeOrSelf(buffer))
      return fill.value();
    if (!isMemoryEffectFree(op) &&
        (!isa<linalg::FillOp>(op) || mayAlias(op->getOperand(1), buffer)) &&
        !isa<memref::AllocOp>(op))
      break;
  }
  return {};
}

/// Gives each of `parts` ranges of the flat reduction `op` blocks of its own. A
/// new op after their grid combines what they leave in temporary buffers.
static scf::ForallOp tileParts(RewriterBase &rewriter, LinalgOp op, Coord tile,
                               int64_t parts) {
  // Every part then starts on a whole cache line.
  constexpr int64_t kUnit = 128;
  Combiner combiner = llvm::cantFail(Combiner::match(op));
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto extents = llvm::map_to_vector(op.createLoopRanges(b, b.getLoc()),
                                     [](Range range) { return range.size; });
  Value units = b.createOrFold<arith::CeilDivUIOp>(
      toIndex(b, extents.back()), toIndex(b, b.getIndexAttr(parts * kUnit)));
  OpFoldResult length = multiply(b, units, b.getIndexAttr(kUnit));
  if (std::optional<int64_t> known = getConstantIntValue(length))
    parts =
        llvm::divideCeilSigned(*getConstantIntValue(extents.back()), *known);

  // The new loop comes first, and only the partial totals are indexed by it.
  unsigned rank = op.getNumLoops();
  SmallVector<OpFoldResult> shape = {b.getIndexAttr(parts)};
  llvm::append_range(shape, llvm::drop_end(extents));
  AffineMap all = b.getMultiDimIdentityMap(rank);
  SmallVector<Operand> operands, partials, starts, totals;
  for (OpOperand *input : op.getDpsInputOperands())
    operands.emplace_back(input->get(), getIndexingMap(*input).shiftDims(1));
  for (OpOperand *output : combiner.outputs) {
    AffineMap map = getIndexingMap(*output);
    Value partial =
        memref::AllocOp::create(b, shape, getElementTypeOrSelf(output->get()));
    operands.emplace_back(partial,
                          b.getMultiDimIdentityMap(rank + 1).dropResult(rank));
    partials.emplace_back(partial, all);
    totals.emplace_back(output->get(), map);
    // Reading a fill's buffer would keep the fill from joining the new op.
    if (Value filled = findFilledValue(*output); combiner.identities.empty())
      starts.emplace_back(filled ? filled : output->get(),
                          AffineMap::get(rank, 0,
                                         filled ? ArrayRef<AffineExpr>()
                                                : map.shiftDims(1).getResults(),
                                         b.getContext()));
  }
  size_t count = partials.size();
  starts.append(partials);
  LinalgOp start =
      createGeneric(b, starts, count, 0, [&](OpBuilder &in, ValueRange old) {
        SmallVector<Value> values(old.drop_back(count));
        for (TypedAttr identity : combiner.identities)
          values.push_back(
              arith::ConstantOp::create(in, op.getLoc(), identity));
        return values;
      });
  SmallVector<NewLoop> loops = {{{rank, shape.front()}}};
  for (auto [loop, extent] : llvm::enumerate(extents))
    loops.push_back({{static_cast<unsigned>(loop), extent}});
  LinalgOp part = rebuildOnLoops(b, op, llvm::to_vector(llvm::seq(rank)), loops,
                                 1, operands);

  for (Operand &partial : partials)
    partial.second =
        all.dropResult(rank - 1).insertResult(b.getAffineDimExpr(rank - 1), 0);
  partials.append(totals);
  createGeneric(b, partials, count, 1, [&](OpBuilder &in, ValueRange values) {
    return combiner.apply(in, values.take_back(count),
                          values.take_front(count));
  });
  // After the neighbours of the new op, which would otherwise not pass it.
  b.setInsertionPoint(op->getBlock()->getTerminator());
  for (const Operand &partial : ArrayRef(partials).take_front(count))
    memref::DeallocOp::create(b, partial.first);
  rewriter.eraseOp(op);

  LoopRoles roles = llvm::cantFail(getLoopRoles(part, /*asSum=*/true));
  BlockTiling tiling(
      part, roles,
      {roles.row > 0 ? tile.row : 1, roles.col > 0 ? tile.col : 1});
  tiling.add(start, llvm::to_vector(llvm::seq(rank)));
  tiling.add(part, llvm::to_vector(llvm::seq(rank + 1)));
  tiling.takeParts(length);
  return tiling.apply(rewriter);
}

static llvm::Error checkRows(Operation *op, RowOptions options) {
  constexpr int64_t kMostParts = 1 << 16;
  auto structured = dyn_cast<LinalgOp>(op);
  if (!isReduction(op) && !isa<linalg::SoftmaxOp>(op))
    return refuse(op, formatv("this '{0}' is no reduction", op->getName()),
                  {"tile_to_blocks takes an elementwise op"});
  for (auto check : {checkIsOnBuffers, checkSoftmaxes, checkArgumentsApart})
    if (llvm::Error error = check(op))
      return error;
  if (!isHostWork(op))
    return refuse(op, "this op is already inside a grid or a kernel");
  if (options.parts < 1 || options.parts > kMostParts)
    return refuse(op, formatv("a row cannot have {0} parts; it takes 1 to {1}",
                              options.parts, kMostParts));
  if (llvm::any_of(op->getOperandTypes(), [](Type type) {
        auto memref = dyn_cast<MemRefType>(type);
        return memref && llvm::is_contained(memref.getShape(), 0);
      }))
    return refuse(op, "this op has a static size of 0, so nothing to tile",
                  {"a dynamic size may be 0"});
  for (int64_t side : {options.tile.row, options.tile.col})
    if (llvm::Error error = checkTileSide(op, side))
      return error;
  if (!structured) {
    if (!llvm::all_of(
            op->getOperandTypes(),
            [](Type type) { return cast<MemRefType>(type).isStrided(); }) ||
        (op->getOperand(0) != op->getOperand(1) &&
         mayAlias(op->getOperand(0), op->getOperand(1))))
      return refuse(op, "a softmax needs strided buffers that are the same, or "
                        "else apart");
    return llvm::Error::success();
  }
  if (llvm::Error error = checkTileForm(structured, LoopForm::Linear))
    return error;
  if (!FusionGroup(structured).isRootParallel())
    return refuse(op, "this op's output may overlap another of its operands, "
                      "so its blocks would race");
  if (isUnfolded(op) &&
      (llvm::errorToBool(checkTileForm(structured, LoopForm::Flat)) ||
       !linalg::isReductionIterator(structured.getIteratorTypesArray().back())))
    return refuse(op, "this op's tile.unfold cannot be flattened again");
  return llvm::Error::success();
}

FusionGroup heddle::findRowGroup(LinalgOp root, bool hasWindows,
                                 FusionGroup::Filter mayTake) {
  SmallVector<unsigned> depth;
  root.getReductionDims(depth);
  bool hasRows = !hasWindows && hasCombiner(root) &&
                 llvm::any_of(depth, [&](unsigned loop) {
                   return root.getStaticLoopRanges()[loop] != 1;
                 });
  FusionGroup group(root, hasRows ? FusionGroup::Reach::Rows
                                  : FusionGroup::Reach::Outputs);
  group.addNeighbors(mayTake);
  return group;
}

/// Whether `op` goes through its results in the order of its loops, and so
/// through any input that has them all.
static bool keepsOrder(Operation *op) {
  auto structured = cast<LinalgOp>(op);
  unsigned rank = structured.getNumParallelLoops();
  return llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
    AffineMap map = structured.getMatchingIndexingMap(&operand);
    return (!structured.isDpsInit(&operand) &&
            (isReduction(op) || map.getNumResults() < rank)) ||
           map == AffineMap::getMultiDimIdentityMap(map.getNumDims(),
                                                    op->getContext())
                      .getMajorSubMap(rank);
  });
}

/// Returns the grid, and adds the ops that it has replaced to `done`.
static scf::ForallOp tileRows(RewriterBase &rewriter, LinalgOp root,
                              RowOptions options, ArrayRef<Operation *> apart,
                              llvm::SmallPtrSetImpl<Operation *> &done) {
  bool splits = options.parts > 1;
  if (auto combiner = llvm::expectedToOptional(Combiner::match(root));
      splits && (!combiner || !canSplit(*combiner))) {
    emitRemark(root.getLoc(), "this reduction has no value to start a part "
                              "from, so each row stays in one block");
    splits = false;
  }
  // An unfolded view cannot be flattened again, so its neighbours must have
  // been.
  bool isFinal = isUnfolded(root);
  FusionGroup group =
      findRowGroup(root, options.tile.row > 1 || isFinal, [&](Operation *op) {
        return !splits &&
               (isFinal ? keepsOrder(root) && keepsOrder(op)
                        : !isUnfolded(op)) &&
               !op->hasAttr(kLaterAttr) && !llvm::is_contained(apart, op);
      });
  auto members = flattenAsSums(rewriter, root, group);
  done.insert_range(llvm::make_first_range(members));
  root = llvm::find_if(members, [&](auto member) {
           return member.first == root;
         })->second;
  if (splits)
    return tileParts(rewriter, root, options.tile, options.parts);

  BlockTiling tiling(root, llvm::cantFail(getLoopRoles(root, /*asSum=*/true)),
                     options.tile);
  for (LinalgOp member : llvm::make_second_range(members))
    tiling.add(member, llvm::to_vector(llvm::seq(member.getNumLoops())));
  return tiling.apply(rewriter);
}

PlannedRewrite heddle::planTileRows(ArrayRef<Operation *> roots,
                                    RowOptions options,
                                    ArrayRef<Operation *> apart) {
  for (Operation *op : roots) {
    if (llvm::Error error = checkRows(op, options))
      return error;
    uint64_t results = options.parts;
    for (int64_t size :
         cast<MemRefType>(op->getOperands().back().getType()).getShape())
      results = llvm::SaturatingMultiply<uint64_t>(results,
                                                   std::max<int64_t>(size, 1));
    if (isa<LinalgOp>(op) &&
        results / options.tile.product() > Chip::kMaxBlocks)
      return refuse(op,
                    formatv("this op needs more than the {0} blocks that a "
                            "grid can have",
                            Chip::kMaxBlocks),
                    {"give each block more rows"});
  }
  return [roots = llvm::to_vector(roots), options,
          apart = llvm::to_vector(apart)](RewriterBase &rewriter) mutable {
    for (Operation *&root : roots)
      if (auto softmax = dyn_cast<linalg::SoftmaxOp>(root))
        root = *llvm::find_if(expandSoftmax(rewriter, softmax), isReduction);
    SmallVector<Operation *> grids;
    llvm::SmallPtrSet<Operation *, 8> done;
    for (Operation *root : roots) {
      if (done.contains(root))
        continue;
      grids.push_back(
          tileRows(rewriter, cast<LinalgOp>(root), options, apart, done));
      grids.back()->setAttr(kRowsAttr, rewriter.getUnitAttr());
    }
    return grids;
  };
}

/// Whether `later` cannot start on a part of the rows until `earlier` has been
/// through all of them.
static bool needsWholeRows(LinalgOp later, LinalgOp earlier) {
  auto sharesTotal = [](LinalgOp reduction, LinalgOp other) {
    return isReduction(reduction) &&
           llvm::any_of(reduction.getDpsInitsMutable(), [&](OpOperand &output) {
             return !isRunningOutput(reduction, output) &&
                    llvm::any_of(
                        getBufferOperands(other), [&](OpOperand *operand) {
                          return mayAlias(operand->get(), output.get());
                        });
           });
  };
  return sharesTotal(earlier, later) || sharesTotal(later, earlier);
}

/// Puts `ops` in one loop over their last, where the last of them stands.
static scf::ForOp loopOverRows(RewriterBase &rewriter, ArrayRef<LinalgOp> ops,
                               int64_t step) {
  ImplicitLocOpBuilder b(ops.front()->getLoc(), ops.back());
  auto sizes =
      llvm::map_to_vector(LinalgOp(ops.front()).createLoopRanges(b, b.getLoc()),
                          [](Range range) { return range.size; });
  auto loop = scf::ForOp::create(b, toIndex(b, b.getIndexAttr(0)),
                                 toIndex(b, sizes.back()),
                                 toIndex(b, b.getIndexAttr(step)));
  b.setInsertionPointToStart(loop.getBody());
  SmallVector<OpFoldResult> offsets(sizes.size(), b.getIndexAttr(0));
  offsets.back() = loop.getInductionVar();
  sizes.back() =
      step == 1 || getConstantIntValue(sizes.back()).value_or(1) % step == 0
          ? b.getIndexAttr(step)
          : getTileSize(b, sizes.back(), offsets.back(), step);
  for (LinalgOp op : ops)
    replaceByTile(rewriter, b, op, offsets, sizes);
  return loop;
}

PlannedRewrite heddle::planRowPasses(scf::ForallOp grid, int64_t step) {
  LinalgOp root = findRoot(grid);
  ArrayRef<int64_t> known = getRecordedSizes(grid);
  if (llvm::Error error = checkTileSide(root, step))
    return error;
  if (known.size() != 2)
    return refuse(root, "this grid's rows are already in loops");
  if (!grid->hasAttrOfType<UnitAttr>(kRowsAttr))
    return refuse(root, "other ops have been fused into this grid of rows",
                  {"apply tile_reduction before fuse"});
  ImplicitLocOpBuilder b(grid.getLoc(), grid.getContext());
  std::optional<int64_t> length;
  for (OpOperand *operand : getBufferOperands(root))
    if (auto dim = getIndexingMap(*operand).getResultPosition(
            b.getAffineDimExpr(root.getNumLoops() - 1)))
      if (auto window =
              llvm::expectedToOptional(Window::get(operand->get(), grid)))
        length = getLargest(window->sizes[*dim]);

  return [=](RewriterBase &rewriter) mutable {
    SmallVector<Operation *> loops;
    if (length && *length <= step && step > 1)
      return loops;
    recordSizes(grid, {known[0], known[1], step});
    hoistIndexing(*grid.getBody());
    SmallVector<LinalgOp> pass;
    auto endPass = [&] {
      if (!pass.empty())
        loops.push_back(loopOverRows(rewriter, std::exchange(pass, {}), step));
    };
    unsigned all = root.getNumLoops();
    for (LinalgOp op : llvm::to_vector(grid.getOps<LinalgOp>())) {
      bool hasRows = op.getNumLoops() == all;
      if (llvm::any_of(pass, [&](LinalgOp earlier) {
            return hasRows ? needsWholeRows(op, earlier)
                           : mayConflict(op, earlier);
          }))
        endPass();
      if (hasRows)
        pass.push_back(op);
    }
    endPass();
    eraseDeadOps(rewriter, grid);
    return loops;
  };
}
