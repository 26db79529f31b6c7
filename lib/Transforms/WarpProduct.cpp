//===- WarpProduct.cpp - A product by mma.sync, MFMA or WMMA --------------===//

#include "Analysis/LayoutAssignment.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Transforms/Instructions.h"
#include "Transforms/Steps.h"

using namespace mlir;
using namespace heddle;
using llvm::formatv;

/// The grid that gives each warp the squarest part, and so the fewest operand
/// elements to read.
static std::optional<Coord> findWarpGrid(Coord tile, Coord instruction,
                                         int64_t warps) {
  std::optional<Coord> best;
  auto getCost = [&](Coord grid) {
    return tile.row / grid.row + tile.col / grid.col;
  };
  for (int64_t rows = 1; rows <= warps; rows *= 2) {
    Coord grid{rows, warps / rows};
    if (tile.row % (grid.row * instruction.row) == 0 &&
        tile.col % (grid.col * instruction.col) == 0 &&
        (!best || getCost(grid) < getCost(*best)))
      best = grid;
  }
  return best;
}

static llvm::Error refuseWarpGrid(Operation *op, Coord tile, Coord instruction,
                                  int64_t warps, const Chip &chip) {
  if (!findWarpGrid(tile, instruction, 1))
    return refuse(op,
                  formatv("a {0}x{1} tile is not a multiple of the {2}x{3} "
                          "instruction",
                          tile.row, tile.col, instruction.row, instruction.col),
                  {formatv("a {0}x{1} tile would work",
                           llvm::alignTo(tile.row, instruction.row),
                           llvm::alignTo(tile.col, instruction.col))});
  int64_t fewer = warps;
  while (!findWarpGrid(tile, instruction, fewer))
    fewer /= 2;
  std::string advice =
      formatv("{0} warp{1} would work", fewer, fewer == 1 ? "" : "s");
  if (llvm::errorToBool(checkAccumulatorFits(op, fewer, chip)))
    advice = formatv("a {0}x{1} tile divides evenly",
                     llvm::bit_floor<uint64_t>(tile.row),
                     llvm::bit_floor<uint64_t>(tile.col));
  return refuse(op,
                formatv("a {0}x{1} tile cannot give {2} warps equal parts made "
                        "of {3}x{4} instructions",
                        tile.row, tile.col, warps, instruction.row,
                        instruction.col),
                {advice});
}

/// Whether the kernel's results, or most of them, have their columns
/// contiguous.
static bool storesRows(tile::KernelOp kernel) {
  int balance = 0;
  kernel.walk(
      [&](tile::StoreOp store) { balance += store.getMinorDim() ? 1 : -1; });
  return balance >= 0;
}

/// Where the chip cannot transpose a fragment as it reads it, has the threads
/// that fill the operand's ring make its K contiguous.
static void makeDepthContiguous(Value operand, unsigned depthDim,
                                const Chip &chip) {
  auto read = operand.getDefiningOp<tile::ReadOp>();
  if (!read ||
      chip.canTransposeReads(getByteWidth(read.getType().getElementType())))
    return;
  tile::RingOp ring = tile::getRingOp(read.getRing());
  if (ring.getPanel() || llvm::any_of(ring->getUsers(), [](Operation *user) {
        auto copy = dyn_cast<tile::CopyOp>(user);
        return copy && copy.getAsync();
      }))
    return;
  ring.setMinorDim(depthDim);
}

PlannedRewrite heddle::planWarpProduct(Operation *product,
                                       MatrixOptions options) {
  auto op = dyn_cast<vector::ContractionOp>(product);
  if (!op)
    return refuse(product, "this product already uses a matrix instruction");
  llvm::Expected<const Chip &> chip =
      getTarget(op, getUsualChip(options.family));
  if (!chip)
    return chip.takeError();
  auto kernel = op->getParentOfType<tile::KernelOp>();
  int64_t warps = options.warps.value_or(kernel.getWarps());
  if (llvm::Error error = checkWarps(op, warps, *chip))
    return error;
  Coord shape = tile::getShape(op.getAcc());
  auto divides = [&](Coord instruction) {
    return findWarpGrid(shape, instruction, warps).has_value();
  };
  llvm::Expected<const MatrixInstruction &> row = chooseInstruction(
      describeProduct(op), *chip, options, storesRows(kernel), divides);
  if (!row)
    return row.takeError();
  std::optional<Coord> grid = findWarpGrid(shape, row->acc.shape, warps);
  if (!grid)
    return refuseWarpGrid(op, shape, row->acc.shape, warps, *chip);
  if (llvm::Error error = checkAccumulatorFits(op, warps, *chip))
    return error;

  return [=, &chip = *chip,
          name = row->getName()](RewriterBase &rewriter) mutable {
    rewriter.setInsertionPoint(op);
    Operation *mma = tile::MmaOp::create(
        rewriter, op.getLoc(), NarrowOperand(op.getLhs()).value,
        NarrowOperand(op.getRhs()).value, op.getAcc(), name,
        ArrayRef{grid->row, grid->col});
    if (chip.vendor == Vendor::Amd) {
      keepTarget(op, chip);
      for (unsigned index : {0, 1})
        makeDepthContiguous(mma->getOperand(index), 1 - index, chip);
    }
    replaceWithSuccessor(rewriter, op, mma);
    kernel.setWarps(warps);
    eraseDeadOps(rewriter, kernel);
    return SmallVector<Operation *>{mma};
  };
}
