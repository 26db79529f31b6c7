//===- Tiling.cpp - Tiling linalg on buffers ------------------------------===//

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

static llvm::Error checkTileSide(Operation *op, int64_t size) {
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

namespace {
/// One fusion group, to be tiled over a one-dimensional grid, or one whose
/// second dimension is a block's rank in its cluster.
class BlockTiling {
public:
  BlockTiling(LinalgOp root, LoopRoles roles, Coord tile, BlockOrder order)
      : group(root), root(root), roles(roles), groupRows(order.groupRows),
        steps(root.getNumLoops(), 1) {
    if (roles.row >= 0)
      steps[roles.row] = tile.row;
    if (roles.col >= 0)
      steps[roles.col] = tile.col;
    int64_t rows = roles.row < 0 ? 1 : root.getStaticLoopRanges()[roles.row];
    if (ShapedType::isDynamic(rows) || rows > tile.row)
      clusterRows = order.clusterRows;
  }

  /// The number of blocks, as far as the static sizes tell.
  uint64_t getLeastBlocks();
  scf::ForallOp apply(RewriterBase &rewriter);

  FusionGroup group;

private:
  /// The extent of one cluster along a parallel loop.
  int64_t getClusterStep(int loop) const {
    return steps[loop] * (loop == roles.row ? clusterRows : 1);
  }
  SmallVector<Value> getTileIndices(ImplicitLocOpBuilder &b, Value block,
                                    ArrayRef<Value> counts) const;

  LinalgOp root;
  LoopRoles roles;
  int64_t groupRows, clusterRows = 1;
  /// The extent of one block along each parallel loop.
  SmallVector<int64_t> steps;
};
} // namespace

uint64_t BlockTiling::getLeastBlocks() {
  uint64_t blocks = 1;
  for (auto [loop, extent] : llvm::enumerate(root.getStaticLoopRanges()))
    if (static_cast<int>(loop) != roles.depth && !ShapedType::isDynamic(extent))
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

  Value height = b.createOrFold<arith::MinUIOp>(rows, constant(groupRows));
  auto [groupIndex, inGroup] =
      divide(inPlane, b.createOrFold<arith::MulIOp>(height, cols));
  Value firstRow = b.createOrFold<arith::MulIOp>(groupIndex, height);
  std::optional<int64_t> knownRows = getConstantIntValue(rows);
  if (!knownRows || (*knownRows > groupRows && *knownRows % groupRows))
    height = arith::MinUIOp::create(b, arith::SubIOp::create(b, rows, firstRow),
                                    height);
  auto [col, rowInGroup] = divide(inGroup, height);
  setIndex(roles.row, b.createOrFold<arith::AddIOp>(firstRow, rowInGroup));
  setIndex(roles.col, col);
  return indices;
}

scf::ForallOp BlockTiling::apply(RewriterBase &rewriter) {
  SmallVector<LinalgOp> members = group.getMembers();
  ImplicitLocOpBuilder b(root.getLoc(), members.back());
  Location loc = root.getLoc();
  SmallVector<Range> domain =
      cast<TilingInterface>(root.getOperation()).getIterationDomain(b);

  auto selectLoops = [&](LinalgOp member, ArrayRef<OpFoldResult> all) {
    return llvm::map_to_vector(group.getRootLoops(member),
                               [&](unsigned loop) { return all[loop]; });
  };
  auto extents = llvm::map_to_vector(
      domain, [](const Range &range) { return range.size; });
  for (LinalgOp member : members)
    assertSizesAgree(b, member, selectLoops(member, extents));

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
    bool isEven = extent && *extent % clusterStep == 0;
    // The last cluster may have blocks past the end, whose tiles are empty.
    if (clusterStep != step && !isEven)
      offset = arith::MinSIOp::create(
          b, offset, getValueOrCreateConstantIndexOp(b, loc, range.size));
    offsets.push_back(offset);
    AffineExpr left = b.getAffineDimExpr(0) - b.getAffineDimExpr(1);
    AffineMap size = AffineMap::get(2, 0, {left, b.getAffineConstantExpr(step)},
                                    b.getContext());
    sizes.push_back(isEven ? b.getIndexAttr(step)
                           : affine::makeComposedFoldedAffineMin(
                                 b, loc, size, {range.size, offsets.back()}));
  }

  for (LinalgOp member : members) {
    // This cannot fail for projected permutations.
    (void)cast<TilingInterface>(member.getOperation())
        .getTiledImplementation(b, selectLoops(member, offsets),
                                selectLoops(member, sizes));
    rewriter.eraseOp(member);
  }
  eraseDeadOps(rewriter, grid);
  return grid;
}

PlannedRewrite heddle::planTileToBlocks(ArrayRef<Operation *> roots, Coord tile,
                                        BlockOrder order) {
  constexpr int64_t kMaxClusterRows = 8;
  // Each tiling is planned again when its turn comes, since those before it
  // move ops. Only which neighbours it takes can change, and that never fails.
  SmallVector<std::pair<LinalgOp, LoopRoles>> work;
  llvm::SmallPtrSet<Operation *, 2> checked;
  for (Operation *op : roots) {
    llvm::Expected<LoopRoles> roles = checkTileable(op);
    if (!roles)
      return roles.takeError();
    for (int64_t side : {tile.row, tile.col})
      if (llvm::Error error = checkTileSide(op, side))
        return error;
    if (order.clusterRows < 1 || order.clusterRows > kMaxClusterRows)
      return refuse(
          op,
          formatv("a cluster cannot have {0} rows of blocks; it takes 1 to {1}",
                  order.clusterRows, kMaxClusterRows));
    if (order.groupRows < 1 || order.groupRows > Chip::kMaxBlocks)
      return refuse(
          op,
          formatv("a group cannot have {0} rows of blocks", order.groupRows),
          {"1 gives row-major order"});
    for (Operation *parent = op; (parent = parent->getParentOp());)
      if (isa<gpu::LaunchOp, gpu::GPUModuleOp, scf::ForallOp>(parent))
        return refuse(
            op, formatv("this op is already inside '{0}'", parent->getName()));
    if (checked.insert(op->getParentOp()).second)
      if (llvm::Error error = checkArgumentsApart(op))
        return error;
    BlockTiling tiling(cast<LinalgOp>(op), *roles, tile, order);
    if (!tiling.group.isRootParallel())
      return refuse(op, "this op's output may overlap another of its operands, "
                        "so its blocks would race");
    if (tiling.getLeastBlocks() > Chip::kMaxBlocks)
      return refuse(op,
                    formatv("this op needs {0} blocks; a grid has at most {1}",
                            tiling.getLeastBlocks(), Chip::kMaxBlocks),
                    {"use larger tiles"});
    work.emplace_back(cast<LinalgOp>(op), *roles);
  }

  return [=](RewriterBase &rewriter) {
    SmallVector<Operation *> grids;
    llvm::SmallPtrSet<Operation *, 8> done;
    for (auto [root, roles] : work) {
      if (done.contains(root))
        continue;
      BlockTiling tiling(root, roles, tile, order);
      tiling.group.addNeighbors();
      for (LinalgOp member : tiling.group.getMembers())
        done.insert(member);
      scf::ForallOp grid = tiling.apply(rewriter);
      recordSizes(grid, {tile.row, tile.col});
      grids.push_back(grid);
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
  if (known.size() > 2 && depth > known[2])
    return refuse(op,
                  formatv("K is already cut into {0}, which is less than {1}",
                          known[2], depth));

  return [=, loop = roles->depth](RewriterBase &rewriter) {
    SmallVector<OpFoldResult> sizes(cast<LinalgOp>(op).getNumLoops(),
                                    rewriter.getIndexAttr(0));
    sizes[loop] = rewriter.getIndexAttr(depth);
    if (known.size() >= 2)
      recordSizes(grid, {known[0], known[1], depth});
    rewriter.setInsertionPoint(op);
    scf::SCFTilingResult tiled =
        *scf::tileUsingSCF(rewriter, cast<TilingInterface>(op),
                           scf::SCFTilingOptions().setTileSizes(sizes));
    replaceWithSuccessor(rewriter, op, tiled.tiledOps.front());
    return SmallVector<Operation *>{tiled.loops.front()};
  };
}
