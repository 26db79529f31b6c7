//===- Tiling.cpp - Tiling linalg on buffers ------------------------------===//

#include "Linalg/Tiling.h"

#include "Analysis/Aliasing.h"
#include "Analysis/Contraction.h"
#include "Analysis/HostWork.h"
#include "Linalg/FusionGroup.h"
#include "Linalg/Steps.h"
#include "Linalg/TileSizes.h"
#include "Linalg/Views.h"
#include "Support/Refusal.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/Transforms/TileUsingInterface.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

using namespace mlir;
using namespace heddle;
using linalg::LinalgOp;
using llvm::formatv;

llvm::Error heddle::checkTileSide(Operation *op, int64_t size) {
  if (size >= 1 && size <= tile::kMaxTileSide)
    return llvm::Error::success();
  return refuse(op, formatv("a tile's side cannot be {0}; it takes 1 to {1}",
                            size, tile::kMaxTileSide));
}

static llvm::Expected<LoopRoles> checkTileable(Operation *op) {
  auto linalgOp = dyn_cast<LinalgOp>(op);
  if (!linalgOp)
    return refuse(op, formatv("'{0}' is not a structured op", op->getName()));
  if (llvm::Error error = checkIsOnBuffers(linalgOp))
    return error;
  llvm::Expected<LoopRoles> roles = getLoopRoles(linalgOp);
  // Upstream's tiling takes a size of 0 to mean "untiled", and then crashes.
  if (roles && llvm::is_contained(linalgOp.getStaticLoopRanges(), 0))
    return refuse(op, "this op has a static size of 0, so nothing to tile",
                  {"a dynamic size may be 0"});
  return roles;
}

LinalgOp heddle::replaceByTile(RewriterBase &rewriter, OpBuilder &b,
                               LinalgOp op, ArrayRef<OpFoldResult> offsets,
                               ArrayRef<OpFoldResult> sizes) {
  // This cannot fail for projected permutations.
  Operation *tiled = cast<TilingInterface>(op.getOperation())
                         .getTiledImplementation(b, offsets, sizes)
                         ->tiledOps.front();
  replaceWithSuccessor(rewriter, op, tiled);
  return cast<LinalgOp>(tiled);
}

OpFoldResult heddle::getTileSize(ImplicitLocOpBuilder &b, OpFoldResult extent,
                                 OpFoldResult offset, int64_t step) {
  AffineExpr left = b.getAffineDimExpr(0) - b.getAffineDimExpr(1);
  return affine::makeComposedFoldedAffineMin(
      b, b.getLoc(),
      AffineMap::get(2, 0, {left, b.getAffineConstantExpr(step)},
                     b.getContext()),
      {extent, offset});
}

BlockTiling::BlockTiling(LinalgOp root, LoopRoles roles, Coord tile,
                         BlockOrder order)
    : root(root), roles(roles), tile(tile), order(order),
      steps(root.getNumLoops(), 1) {
  if (roles.row >= 0)
    steps[roles.row] = tile.row;
  if (roles.col >= 0)
    steps[roles.col] = tile.col;
  int64_t rows = roles.row < 0 ? 1 : root.getStaticLoopRanges()[roles.row];
  if (ShapedType::isDynamic(rows) || rows > tile.row)
    clusterRows = order.clusterRows;
}

void BlockTiling::add(const FusionGroup &group) {
  for (LinalgOp member : group.getMembers())
    add(member, group.getRootLoops(member));
}

llvm::Error BlockTiling::check() {
  constexpr int64_t kMaxClusterRows = 8;
  for (int64_t side : {tile.row, tile.col})
    if (llvm::Error error = checkTileSide(root, side))
      return error;
  if (order.clusterRows < 1 || order.clusterRows > kMaxClusterRows)
    return refuse(
        root,
        formatv("a cluster cannot have {0} rows of blocks; it takes 1 to {1}",
                order.clusterRows, kMaxClusterRows));
  if (order.groupRows < 1 || order.groupRows > Chip::kMaxBlocks)
    return refuse(
        root,
        formatv("a group cannot have {0} rows of blocks", order.groupRows),
        {"1 gives row-major order"});
  for (Operation *parent = root; (parent = parent->getParentOp());)
    if (isa<gpu::LaunchOp, gpu::GPUModuleOp, scf::ForallOp>(parent))
      return refuse(
          root, formatv("this op is already inside '{0}'", parent->getName()));
  if (!FusionGroup(root).isRootParallel())
    return refuse(root, "this op's output may overlap another of its operands, "
                        "so its blocks would race");
  if (getLeastBlocks() > Chip::kMaxBlocks)
    return refuse(root,
                  formatv("this op needs {0} blocks; a grid has at most {1}",
                          getLeastBlocks(), Chip::kMaxBlocks),
                  {"use larger tiles"});
  return llvm::Error::success();
}

uint64_t BlockTiling::getLeastBlocks() {
  uint64_t blocks = 1;
  for (auto [loop, extent, kind] : llvm::enumerate(
           root.getStaticLoopRanges(), root.getIteratorTypesArray()))
    if (kind == utils::IteratorType::parallel && !ShapedType::isDynamic(extent))
      blocks = llvm::SaturatingMultiply<uint64_t>(
          blocks, llvm::divideCeil(extent, steps[loop]));
  return blocks;
}

/// Finds the tile of `block`, given the number of tiles along each loop. Blocks
/// go down `groupRows` rows before moving right, so that those running together
/// share rows of A and columns of B in the cache.
SmallVector<Value> BlockTiling::getTileIndices(ImplicitLocOpBuilder &b,
                                               Value block,
                                               ArrayRef<Value> counts) const {
  // A GPU divides 32-bit numbers several times faster than 64-bit ones.
  auto narrow = [&](Value value) {
    return b.createOrFold<arith::IndexCastUIOp>(b.getI32Type(), value);
  };
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantIntOp::create(b, value, 32);
  };
  auto getCount = [&](int loop) {
    return loop < 0 ? constant(1) : narrow(counts[loop]);
  };
  auto divide = [&](Value a, Value divisor) {
    return std::pair(b.createOrFold<arith::DivUIOp>(a, divisor),
                     b.createOrFold<arith::RemUIOp>(a, divisor));
  };
  SmallVector<Value> indices(counts.size());
  auto setIndex = [&](int loop, Value index) {
    if (loop >= 0)
      indices[loop] =
          b.createOrFold<arith::IndexCastUIOp>(b.getIndexType(), index);
  };

  Value rows = getCount(roles.row), cols = getCount(roles.col);
  Value inPlane = narrow(block), outer;
  for (int loop : llvm::reverse(llvm::seq<int>(counts.size()))) {
    if (loop == roles.row || loop == roles.col || loop == roles.depth)
      continue;
    if (!outer)
      std::tie(outer, inPlane) =
          divide(inPlane, b.createOrFold<arith::MulIOp>(rows, cols));
    auto [rest, index] = divide(outer, getCount(loop));
    setIndex(loop, index);
    outer = rest;
  }

  Value height =
      b.createOrFold<arith::MinUIOp>(rows, constant(order.groupRows));
  auto [groupIndex, inGroup] =
      divide(inPlane, b.createOrFold<arith::MulIOp>(height, cols));
  Value firstRow = b.createOrFold<arith::MulIOp>(groupIndex, height);
  std::optional<int64_t> knownRows = getConstantIntValue(rows);
  if (!knownRows ||
      (*knownRows > order.groupRows && *knownRows % order.groupRows))
    height = arith::MinUIOp::create(b, arith::SubIOp::create(b, rows, firstRow),
                                    height);
  auto [col, rowInGroup] = divide(inGroup, height);
  setIndex(roles.row, b.createOrFold<arith::AddIOp>(firstRow, rowInGroup));
  setIndex(roles.col, col);
  return indices;
}

scf::ForallOp BlockTiling::apply(RewriterBase &rewriter) {
  ImplicitLocOpBuilder b(root.getLoc(), members.back().first);
  Location loc = root.getLoc();
  SmallVector<Range> domain =
      cast<TilingInterface>(root.getOperation()).getIterationDomain(b);

  auto selectLoops = [](ArrayRef<unsigned> loops, ArrayRef<OpFoldResult> all) {
    return llvm::map_to_vector(loops, [&](unsigned loop) { return all[loop]; });
  };
  auto extents = llvm::map_to_vector(
      domain, [](const Range &range) { return range.size; });
  for (auto &[member, loops] : members)
    assertSizesAgree(b, member, selectLoops(loops, extents));

  SmallVector<Value> counts(domain.size());
  Value blocks = arith::ConstantIndexOp::create(b, 1);
  for (int loop : llvm::seq<int>(domain.size())) {
    if (loop == roles.depth)
      continue;
    counts[loop] = b.createOrFold<arith::CeilDivUIOp>(
        getValueOrCreateConstantIndexOp(b, loc, domain[loop].size),
        arith::ConstantIndexOp::create(b, getClusterStep(loop)));
    blocks = b.createOrFold<arith::MulIOp>(blocks, counts[loop]);
  }
  SmallVector<OpFoldResult> gridSizes = {getAsOpFoldResult(blocks)};
  SmallVector<Attribute> mapping = {
      gpu::GPUBlockMappingAttr::get(b.getContext(), gpu::MappingId::DimX)};
  if (clusterRows > 1) {
    gridSizes.insert(gridSizes.begin(), b.getIndexAttr(clusterRows));
    mapping.insert(mapping.begin(), gpu::GPUBlockMappingAttr::get(
                                        b.getContext(), gpu::MappingId::DimY));
  }
  auto grid = scf::ForallOp::create(b, loc, gridSizes, ValueRange(),
                                    b.getArrayAttr(mapping));
  b.setInsertionPointToStart(grid.getBody());
  SmallVector<Value> indices =
      getTileIndices(b, grid.getInductionVars().back(), counts);
  if (clusterRows > 1)
    indices[roles.row] = arith::AddIOp::create(
        b,
        b.createOrFold<arith::MulIOp>(
            indices[roles.row], arith::ConstantIndexOp::create(b, clusterRows)),
        grid.getInductionVar(0));
  SmallVector<OpFoldResult> offsets, sizes;
  for (auto [loop, range, index, step] :
       llvm::enumerate(domain, indices, steps)) {
    std::optional<int64_t> extent = getConstantIntValue(range.size);
    if (!index || (extent && *extent <= step)) {
      offsets.push_back(b.getIndexAttr(0));
      sizes.push_back(range.size);
      continue;
    }
    Value offset = b.createOrFold<arith::MulIOp>(
        index, arith::ConstantIndexOp::create(b, step));
    int64_t clusterStep = getClusterStep(static_cast<int>(loop));
    bool isEven = clusterStep == 1 || (extent && *extent % clusterStep == 0);
    // The last cluster may have blocks past the end, whose tiles are empty.
    if (clusterStep != step && !isEven)
      offset = arith::MinSIOp::create(
          b, offset, getValueOrCreateConstantIndexOp(b, loc, range.size));
    offsets.push_back(offset);
    sizes.push_back(isEven ? b.getIndexAttr(step)
                           : getTileSize(b, range.size, offset, step));
  }
  if (partLength) {
    Value whole = toIndex(b, sizes[roles.depth]);
    offsets[roles.depth] = b.createOrFold<arith::MinSIOp>(
        toIndex(b, multiply(b, offsets.front(), partLength)), whole);
    AffineExpr left = b.getAffineDimExpr(0) - b.getAffineDimExpr(1);
    sizes[roles.depth] = affine::makeComposedFoldedAffineMin(
        b, loc,
        AffineMap::get(3, 0, {left, b.getAffineDimExpr(2)}, b.getContext()),
        {whole, offsets[roles.depth], partLength});
  }

  for (auto &[member, loops] : members) {
    bool isRoot = member == root;
    member = replaceByTile(rewriter, b, member, selectLoops(loops, offsets),
                           selectLoops(loops, sizes));
    root = isRoot ? member : root;
  }
  eraseDeadOps(rewriter, grid);
  recordSizes(grid, {tile.row, tile.col});
  recordRoot(grid, root);
  return grid;
}

PlannedRewrite heddle::planTileToBlocks(ArrayRef<Operation *> roots, Coord tile,
                                        BlockOrder order,
                                        ArrayRef<Operation *> apart) {
  // Each tiling is planned again when its turn comes, since those before it
  // move ops. Only which neighbours it takes can change, and that never fails.
  SmallVector<std::pair<LinalgOp, LoopRoles>> work;
  llvm::SmallPtrSet<Operation *, 2> checked;
  for (Operation *op : roots) {
    llvm::Expected<LoopRoles> roles = checkTileable(op);
    if (!roles)
      return roles.takeError();
    if (llvm::Error error =
            BlockTiling(cast<LinalgOp>(op), *roles, tile, order).check())
      return error;
    if (checked.insert(op->getParentOp()).second)
      if (llvm::Error error = checkArgumentsApart(op))
        return error;
    work.emplace_back(cast<LinalgOp>(op), *roles);
  }

  return [=, apart = llvm::to_vector(apart)](RewriterBase &rewriter) {
    SmallVector<Operation *> grids;
    llvm::SmallPtrSet<Operation *, 8> done;
    for (auto [root, roles] : work) {
      if (done.contains(root))
        continue;
      FusionGroup group(root);
      group.addNeighbors(
          [&](Operation *op) { return !llvm::is_contained(apart, op); });
      for (LinalgOp member : group.getMembers())
        done.insert(member);
      BlockTiling tiling(root, roles, tile, order);
      tiling.add(group);
      grids.push_back(tiling.apply(rewriter));
    }
    return grids;
  };
}

PlannedRewrite heddle::planTileReduction(Operation *op, int64_t depth) {
  llvm::Expected<LoopRoles> roles = checkTileable(op);
  if (!roles)
    return roles.takeError();
  if (roles->depth < 0)
    return refuse(op, "this op has no reduction to tile");
  if (llvm::Error error = checkTileSide(op, depth))
    return error;
  auto grid = op->getParentOfType<scf::ForallOp>();
  ArrayRef<int64_t> known = getRecordedSizes(grid);
  if (known.size() > 2 && depth > known[2] && op == findRoot(grid))
    return refuse(op,
                  formatv("K is already cut into {0}, which is less than {1}",
                          known[2], depth));

  return [=, loop = roles->depth](RewriterBase &rewriter) {
    SmallVector<OpFoldResult> sizes(cast<LinalgOp>(op).getNumLoops(),
                                    rewriter.getIndexAttr(0));
    sizes[loop] = rewriter.getIndexAttr(depth);
    if (known.size() >= 2 && op == findRoot(grid))
      recordSizes(grid, {known[0], known[1], depth});
    rewriter.setInsertionPoint(op);
    scf::SCFTilingResult tiled =
        *scf::tileUsingSCF(rewriter, cast<TilingInterface>(op),
                           scf::SCFTilingOptions().setTileSizes(sizes));
    replaceWithSuccessor(rewriter, op, tiled.tiledOps.front());
    return SmallVector<Operation *>{tiled.loops.front()};
  };
}
