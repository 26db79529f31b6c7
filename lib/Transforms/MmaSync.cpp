//===- MmaSync.cpp - Choosing an mma.sync instruction ---------------------===//

#include "Analysis/LayoutAssignment.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Transforms/Instructions.h"
#include "Transforms/Steps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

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

PlannedRewrite heddle::planMmaSync(Operation *product,
                                   std::optional<int64_t> requestedWarps,
                                   bool allowTf32) {
  auto op = dyn_cast<vector::ContractionOp>(product);
  if (!op)
    return refuse(product, "this product already uses a matrix instruction");
  llvm::Expected<const Chip &> chip = getTarget(op);
  if (!chip)
    return chip.takeError();
  auto kernel = op->getParentOfType<tile::KernelOp>();
  int64_t warps = requestedWarps.value_or(kernel.getWarps());
  if (llvm::Error error = checkWarps(op, warps, *chip))
    return error;
  llvm::Expected<const MatrixInstruction &> row =
      chooseInstruction(op, *chip, MatrixFamily::MmaSync, allowTf32);
  if (!row)
    return row.takeError();
  Coord shape = tile::getShape(op.getAcc());
  std::optional<Coord> grid = findWarpGrid(shape, row->acc.shape, warps);
  if (!grid)
    return refuseWarpGrid(op, shape, row->acc.shape, warps, *chip);
  if (llvm::Error error = checkAccumulatorFits(op, warps, *chip))
    return error;

  return [=, name = row->getName()](RewriterBase &rewriter) mutable {
    rewriter.setInsertionPoint(op);
    Operation *mma = tile::MmaOp::create(
        rewriter, op.getLoc(), NarrowOperand(op.getLhs()).value,
        NarrowOperand(op.getRhs()).value, op.getAcc(), name,
        ArrayRef{grid->row, grid->col});
    replaceWithSuccessor(rewriter, op, mma);
    kernel.setWarps(warps);
    eraseDeadOps(rewriter, kernel);
    return SmallVector<Operation *>{mma};
  };
}
