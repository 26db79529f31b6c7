//===- ToTiles.cpp - From tiled linalg to a tile kernel -------------------===//

#include "Analysis/Aliasing.h"
#include "Analysis/Contraction.h"
#include "Analysis/HostWork.h"
#include "Linalg/FusionGroup.h"
#include "Linalg/NewKernel.h"
#include "Linalg/Steps.h"
#include "Linalg/TileSizes.h"
#include "Linalg/VectorizeBody.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Tile/Analysis/AccessWidth.h"
#include "Tile/Analysis/LayoutAssignment.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;
using namespace heddle;
using linalg::LinalgOp;
using llvm::formatv;

namespace {
/// The part of a buffer that an operand covers, in the original IR's values.
struct Window {
  Value buffer;
  /// For each dimension, the nonzero terms that add up to the offset.
  SmallVector<SmallVector<OpFoldResult, 2>> offsets;
  SmallVector<OpFoldResult> sizes;
  /// The dimension that the tile's rows and columns walk; -1 for none.
  std::array<int64_t, 2> dims;
  /// The rows and columns that exist.
  std::array<OpFoldResult, 2> bounds;
  Coord shape;
};

/// A window that the block writes. It stays in registers until the block ends.
struct Output {
  Window window;
  Location loc;
  /// Null until it is first read or written.
  Value tile;
};

/// Builds a kernel from a grid of linalg ops, without touching the grid.
class TileConverter {
public:
  TileConverter(scf::ForallOp grid, LinalgOp root, LoopRoles roles, Coord tile,
                int64_t depth)
      : grid(grid), roles(roles), tile(tile), depth(depth), group(root, grid),
        b(grid.getLoc(), grid.getContext()) {}

  llvm::Error analyze(ArrayRef<LinalgOp> ops);
  llvm::Error build(tile::KernelOp kernel);

private:
  llvm::Expected<Window> getWindow(LinalgOp op, OpOperand &operand);
  llvm::Error addWindows(LinalgOp op);

  llvm::Error convert(Block &block);
  llvm::Error convertLoop(scf::ForOp loop);
  void convertContraction(LinalgOp op);
  void convertElementwise(LinalgOp op);
  /// The index along `loop` within a tile whose sides walk those root loops.
  Value getIndex(LinalgOp op, unsigned loop, std::array<int, 2> walked,
                 Coord shape);

  Value get(OpFoldResult value);
  SmallVector<Value> getIndices(const Window &window);
  Value load(const Window &window);
  Value read(OpOperand &operand);
  Value read(Output &output);
  /// Reads a scale or the like, and only once if K does not change it.
  Value readSideInput(OpOperand &operand, unsigned depthDim);
  Output &getOutput(OpOperand &operand) {
    return outputs.find(windows.at(&operand).buffer)->second;
  }

  scf::ForallOp grid;
  LoopRoles roles;
  Coord tile;
  int64_t depth;
  FusionGroup group;
  DenseMap<OpOperand *, Window> windows;
  llvm::MapVector<Value, Output> outputs;
  ImplicitLocOpBuilder b;
  IRMapping mapping;
};
} // namespace

static bool isAtMost(OpFoldResult size, int64_t limit) {
  FailureOr<int64_t> bound = ValueBoundsConstraintSet::computeConstantBound(
      presburger::BoundType::UB, size, nullptr, /*closedUB=*/true);
  return succeeded(bound) && *bound <= limit;
}

static bool isSame(OpFoldResult a, OpFoldResult b) {
  return isEqualConstantIntOrValue(a, b) ||
         ValueBoundsConstraintSet::areEqual(a, b).value_or(false);
}

llvm::Expected<Window> TileConverter::getWindow(LinalgOp op,
                                                OpOperand &operand) {
  Window window{operand.get()};
  auto type = cast<MemRefType>(window.buffer.getType());
  window.offsets.resize(type.getRank());
  for (int64_t size : type.getShape())
    window.sizes.push_back(ShapedType::isDynamic(size) ? OpFoldResult()
                                                       : b.getIndexAttr(size));
  while (grid->isAncestor(window.buffer.getParentBlock()->getParentOp())) {
    auto subview = window.buffer.getDefiningOp<memref::SubViewOp>();
    if (!subview || !subview.hasUnitStride() ||
        subview.getSourceType().getRank() != type.getRank())
      return refuse(window.buffer.getLoc(),
                    "a block may only take unit-stride, full-rank subviews of "
                    "buffers made outside it");
    if (window.buffer == operand.get())
      window.sizes = subview.getMixedSizes();
    for (auto [terms, term] :
         llvm::zip(window.offsets, subview.getMixedOffsets()))
      if (!isZeroInteger(term))
        terms.push_back(term);
    window.buffer = subview.getSource();
  }
  return window;
}

llvm::Error TileConverter::addWindows(LinalgOp op) {
  // The op's loops are as long as the operands that they index.
  DenseMap<int, OpFoldResult> extents;
  ArrayRef<unsigned> rootLoops = group.getRootLoops(op);
  auto getRootLoop = [&](AffineExpr index) {
    auto dim = dyn_cast<AffineDimExpr>(index);
    return dim ? static_cast<int>(rootLoops[dim.getPosition()]) : INT_MAX;
  };
  SmallVector<OpOperand *> operands;
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    llvm::Expected<Window> window = getWindow(op, operand);
    if (!window)
      return window.takeError();
    for (auto [index, size] : llvm::zip(
             op.getMatchingIndexingMap(&operand).getResults(), window->sizes))
      if (size && isa<AffineDimExpr>(index))
        extents.try_emplace(getRootLoop(index), size);
    windows[&operand] = *window;
    operands.push_back(&operand);
  }
  std::optional<Contraction> contraction =
      llvm::expectedToOptional(matchContraction(op));
  for (int loop : rootLoops) {
    int64_t limit = loop == roles.row                    ? tile.row
                    : loop == roles.col                  ? tile.col
                    : loop == roles.depth && contraction ? depth
                                                         : 1;
    if (extents.contains(loop) && isAtMost(extents[loop], limit))
      continue;
    if (loop == roles.depth && !contraction)
      return refuse(op,
                    "this reduction is no contraction, so a tile kernel can "
                    "only do it in steps of 1",
                    {"give tile_reduction [1]"});
    return refuse(op,
                  formatv("loop {0} of this op may be longer than its "
                          "tile of {1}",
                          loop, limit),
                  {"to_tiles finds the sizes if they are left out"});
  }

  for (OpOperand *operand : operands) {
    Window &window = windows[operand];
    std::array<int, 2> loops = {roles.row, roles.col};
    window.shape = tile;
    if (contraction && op.isDpsInput(operand)) {
      unsigned depthDim = llvm::is_contained(contraction->factors[0].inputs,
                                             operand->getOperandNumber());
      loops[depthDim] = roles.depth;
      window.shape[depthDim] = depth;
    }
    AffineMap map = op.getMatchingIndexingMap(operand);
    for (unsigned dim : {0, 1}) {
      window.bounds[dim] = extents.lookup_or(loops[dim], b.getIndexAttr(1));
      window.dims[dim] = -1;
      for (auto [position, index] : llvm::enumerate(map.getResults()))
        if (getRootLoop(index) == loops[dim])
          window.dims[dim] = static_cast<int64_t>(position);
    }
    if (op.isDpsInit(operand))
      outputs.insert({window.buffer, {window, op.getLoc()}});
  }
  return llvm::Error::success();
}

llvm::Error TileConverter::analyze(ArrayRef<LinalgOp> ops) {
  while (llvm::any_of(ops, [&](LinalgOp op) { return group.tryAdd(op); }))
    ;
  for (LinalgOp op : ops) {
    if (!group.contains(op) && op.getNumReductionLoops())
      return refuse(op, "a block may hold only one product or reduction, and "
                        "this is its second");
    if (!group.contains(op) || !group.isRootParallel())
      return refuse(op, "this op does not work on the same elements as the "
                        "rest of its block");
    if (llvm::Error error = addWindows(op))
      return error;
  }

  auto isInvariant = [&](OpFoldResult value) {
    auto ssa = dyn_cast<Value>(value);
    return !ssa || !grid->isProperAncestor(ssa.getParentBlock()->getParentOp());
  };
  for (LinalgOp op : ops) {
    for (OpOperand &operand : op->getOpOperands()) {
      auto window = windows.find(&operand);
      if (window == windows.end() || !outputs.contains(window->second.buffer))
        continue;
      const Window &mine = window->second, &held = getOutput(operand).window;
      bool matches = llvm::equal(mine.bounds, held.bounds, isSame) &&
                     llvm::all_of(held.bounds, isInvariant);
      for (auto [a, b] : llvm::zip(mine.offsets, held.offsets))
        matches &= llvm::equal(a, b, isSame) && llvm::all_of(b, isInvariant);
      if (!matches)
        return refuse(op, "a block must write one fixed window of each buffer, "
                          "and read no other part of it");
    }
  }
  return llvm::Error::success();
}

Value TileConverter::get(OpFoldResult value) {
  if (auto ssa = dyn_cast<Value>(value))
    return mapping.lookupOrDefault(ssa);
  return getValueOrCreateConstantIndexOp(b, b.getLoc(), value);
}

SmallVector<Value> TileConverter::getIndices(const Window &window) {
  return llvm::map_to_vector(window.offsets, [&](ArrayRef<OpFoldResult> terms) {
    Value sum = arith::ConstantIndexOp::create(b, 0);
    for (OpFoldResult term : terms)
      sum = b.createOrFold<arith::AddIOp>(get(term), sum);
    return sum;
  });
}

Value TileConverter::load(const Window &window) {
  auto type = VectorType::get({window.shape.row, window.shape.col},
                              getElementTypeOrSelf(window.buffer));
  // Only whole bytes move in runs.
  bool isNibble = type.getElementType().isInteger(4);
  Value loaded = tile::LoadOp::create(
      b, isNibble ? type.clone(b.getI8Type()) : type, window.buffer,
      getIndices(window), get(window.bounds[0]), get(window.bounds[1]), Value(),
      ValueRange(), window.dims, 1, 1);
  return isNibble ? arith::TruncIOp::create(b, type, loaded) : loaded;
}

Value TileConverter::read(Output &output) {
  if (!output.tile)
    output.tile = load(output.window);
  return output.tile;
}

Value TileConverter::read(OpOperand &operand) {
  auto window = windows.find(&operand);
  if (window == windows.end())
    return get(operand.get());
  return outputs.contains(window->second.buffer) ? read(getOutput(operand))
                                                 : load(window->second);
}

/// Moves `op` out of `loop`, with the arithmetic that it needs, if all of that
/// is the same on every trip.
static bool hoist(Operation *op, scf::ForOp loop) {
  if (!llvm::all_of(op->getOperands(), [&](Value operand) {
        Operation *maker = operand.getDefiningOp();
        return loop.isDefinedOutsideOfLoop(operand) ||
               (maker && isPure(maker) && hoist(maker, loop));
      }))
    return false;
  op->moveBefore(loop);
  return true;
}

Value TileConverter::readSideInput(OpOperand &operand, unsigned depthDim) {
  auto window = windows.find(&operand);
  auto loop = dyn_cast<scf::ForOp>(b.getBlock()->getParentOp());
  if (!loop || window == windows.end() || window->second.dims[depthDim] >= 0 ||
      outputs.contains(window->second.buffer))
    return read(operand);
  // The factor is masked past the end of K anyway.
  Window whole = window->second;
  whole.bounds[depthDim] = b.getIndexAttr(depth);
  Value loaded = load(whole);
  hoist(loaded.getDefiningOp(), loop);
  return loaded;
}

void TileConverter::convertContraction(LinalgOp op) {
  Contraction contraction = llvm::cantFail(matchContraction(op));
  for (auto [side, factor] : llvm::enumerate(contraction.factors)) {
    for (unsigned input : factor.inputs) {
      OpOperand &operand = op->getOpOperand(input);
      mapping.map(op.getBlock()->getArgument(input),
                  input == factor.inputs.front()
                      ? read(operand)
                      : readSideInput(operand, 1 - side));
    }
  }

  std::array<Value, 2> tiles;
  for (auto [side, factor] : llvm::enumerate(contraction.factors)) {
    const Window &window = windows.at(&op->getOpOperand(factor.inputs.front()));
    std::array loops = side ? std::array{roles.depth, roles.col}
                            : std::array{roles.row, roles.depth};
    vectorizeOps(b, factor.ops, window.shape, mapping, [&](unsigned loop) {
      return getIndex(op, loop, loops, window.shape);
    });
    tiles[side] = mapping.lookup(factor.value);
    if (!factor.isCast())
      tiles[side] =
          maskFactor(b, tiles[side], 1 - side, get(window.bounds[1 - side]));
  }
  Output &output = getOutput(*op.getDpsInitOperand(0));
  output.tile = multiplyTiles(b, op.getLoc(), tiles[0], tiles[1], read(output));
}

Value TileConverter::getIndex(LinalgOp op, unsigned loop,
                              std::array<int, 2> walked, Coord shape) {
  auto rootLoop = static_cast<int>(group.getRootLoops(op)[loop]);
  if (!llvm::is_contained(walked, rootLoop))
    return arith::ConstantIndexOp::create(b, 0);
  return tile::CoordinateOp::create(
      b, VectorType::get({shape.row, shape.col}, b.getIndexType()),
      rootLoop == walked[1]);
}

void TileConverter::convertElementwise(LinalgOp op) {
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs())
    if (op.payloadUsesValueFromOperand(operand))
      mapping.map(op.getMatchingBlockArgument(operand), read(*operand));
  SmallVector<Value> results =
      vectorizeBody(b, op, tile, mapping, [&](unsigned loop) {
        return getIndex(op, loop, {roles.row, roles.col}, tile);
      });
  for (auto [init, result] : llvm::zip(op.getDpsInitsMutable(), results))
    getOutput(init).tile = result;
}

llvm::Error TileConverter::convertLoop(scf::ForOp loop) {
  llvm::SetVector<Output *> carried;
  loop.walk([&](LinalgOp op) {
    for (OpOperand &operand : op->getOpOperands())
      if (windows.contains(&operand) &&
          outputs.contains(windows.at(&operand).buffer))
        carried.insert(&getOutput(operand));
  });
  auto readCarried = [&] {
    return llvm::map_to_vector(carried,
                               [&](Output *output) { return read(*output); });
  };
  auto setCarried = [&](ValueRange tiles) {
    for (auto [output, value] : llvm::zip(carried, tiles))
      output->tile = value;
  };
  auto converted = scf::ForOp::create(
      b, loop.getLoc(), get(loop.getLowerBound()), get(loop.getUpperBound()),
      get(loop.getStep()), readCarried(),
      [](OpBuilder &, Location, Value, ValueRange) {}, loop.getUnsignedCmp());
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(converted.getBody());
  mapping.map(loop.getInductionVar(), converted.getInductionVar());
  setCarried(converted.getRegionIterArgs());
  if (llvm::Error error = convert(*loop.getBody()))
    return error;
  scf::YieldOp::create(b, readCarried());
  setCarried(converted.getResults());
  return llvm::Error::success();
}

llvm::Error TileConverter::convert(Block &block) {
  for (Operation &op : block.without_terminator()) {
    b.setLoc(op.getLoc());
    auto loop = dyn_cast<scf::ForOp>(op);
    if (loop && !loop.getNumResults()) {
      if (llvm::Error error = convertLoop(loop))
        return error;
    } else if (auto linalgOp = dyn_cast<LinalgOp>(op)) {
      if (isContraction(linalgOp))
        convertContraction(linalgOp);
      else
        convertElementwise(linalgOp);
    } else if (isa<affine::AffineApplyOp, affine::AffineMinOp>(op)) {
      // The tile level has one kind of index arithmetic.
      auto operands = llvm::map_to_vector(
          op.getOperands(), [&](Value value) { return get(value); });
      AffineMap map = op.getAttrOfType<AffineMapAttr>("map").getValue();
      auto terms = affine::expandAffineMap(b, op.getLoc(), map, operands);
      if (!terms)
        return refuse(&op, "this index cannot be computed with arith");
      Value result = terms->front();
      for (Value term : llvm::drop_begin(*terms))
        result = arith::MinSIOp::create(b, result, term);
      mapping.map(op.getResult(0), result);
    } else if (isMemoryEffectFree(&op) && !op.getNumRegions()) {
      b.clone(op, mapping);
    } else {
      return refuse(&op, formatv("'{0}' has no form on tiles", op.getName()));
    }
  }
  return llvm::Error::success();
}

llvm::Error TileConverter::build(tile::KernelOp kernel) {
  SmallVector<Value> blockIds = grid.getInductionVars();
  Block *body =
      b.createBlock(&kernel.getRegion(), {}, ValueRange(blockIds).getTypes(),
                    SmallVector<Location>(blockIds.size(), grid.getLoc()));
  // The last dimension of a forall varies fastest, and the first of a grid.
  mapping.map(llvm::reverse(blockIds), body->getArguments());
  // Decided first, since converting adds users.
  auto kept = llvm::filter_to_vector(outputs.keys(), [&](Value buffer) {
    return !isTemporary(buffer, grid.getOperation());
  });
  if (llvm::Error error = convert(*grid.getBody()))
    return error;
  for (Value buffer : kept) {
    auto &[window, loc, value] = outputs.find(buffer)->second;
    tile::StoreOp::create(b, loc, buffer, getIndices(window),
                          get(window.bounds[0]), get(window.bounds[1]), Value(),
                          ValueRange(), value, window.dims, 1, 1);
  }
  return llvm::Error::success();
}

static void replaceGrid(RewriterBase &rewriter, scf::ForallOp grid,
                        tile::KernelOp kernel) {
  rewriter.setInsertionPoint(grid);
  kernel.getGridMutable().assign(
      llvm::to_vector(llvm::reverse(grid.getUpperBound(rewriter))));
  placeKernel(rewriter, kernel, grid.getOperation());
}

PlannedRewrite heddle::planToTiles(scf::ForallOp grid,
                                   ArrayRef<std::optional<int64_t>> sizes,
                                   int64_t warps) {
  llvm::Expected<const Chip &> chip = getTarget(grid);
  if (!chip)
    return chip.takeError();
  if (llvm::Error error = checkWarps(grid, warps, *chip))
    return error;
  if (!grid->getParentOfType<FunctionOpInterface>() || grid.getNumResults() ||
      !grid.isNormalized() || grid.getRank() > 3)
    return refuse(grid, "a grid is an scf.forall in a function, on buffers, "
                        "with up to 3 loops that count from 0 by 1");
  if (!llvm::all_of(grid.getDeviceMappingAttrs(),
                    llvm::IsaPred<gpu::GPUBlockMappingAttr>))
    return refuse(grid,
                  "this scf.forall is mapped to something other than blocks");

  SmallVector<LinalgOp> ops;
  grid.walk([&](LinalgOp op) { ops.push_back(op); });
  if (ops.empty())
    return refuse(grid, "this grid holds no structured op");
  LinalgOp root = *llvm::max_element(ops, [](LinalgOp a, LinalgOp b) {
    return a.getNumReductionLoops() < b.getNumReductionLoops();
  });
  llvm::Expected<LoopRoles> roles = getLoopRoles(root);
  if (!roles)
    return roles.takeError();
  if (llvm::Error error = checkIsOnBuffers(root))
    return error;
  llvm::Expected<std::array<int64_t, 3>> found =
      findTileSizes(grid, root, *roles, sizes);
  if (!found)
    return found.takeError();
  Coord tile{(*found)[0], (*found)[1]};
  int64_t k = (*found)[2];
  for (Coord shape : {tile, Coord{tile.row, k}, Coord{k, tile.col}})
    if (llvm::Error error = checkTileShape(root, shape))
      return error;

  TileConverter converter(grid, root, *roles, tile, k);
  if (llvm::Error error = converter.analyze(ops))
    return error;
  OwningOpRef<tile::KernelOp> kernel = createKernel(grid, warps);
  if (llvm::Error error = converter.build(*kernel))
    return error;
  return [grid, kernel = std::move(kernel)](RewriterBase &rewriter) mutable {
    tile::KernelOp placed = kernel.release();
    replaceGrid(rewriter, grid, placed);
    return SmallVector<Operation *>{placed};
  };
}
