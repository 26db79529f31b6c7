//===- Contraction.h - What a linalg op computes ----------------*- C++ -*-===//

#ifndef HEDDLE_ANALYSIS_CONTRACTION_H
#define HEDDLE_ANALYSIS_CONTRACTION_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/Support/Error.h"

namespace heddle {

/// The loops of a linalg op that a tile's rows, columns and depth run along; -1
/// where there is none. Any other loop takes one step per block.
struct LoopRoles {
  int row = -1;
  int col = -1;
  int depth = -1;
};

/// Marks the select that zeroes a factor's tile past the end of K. Losing the
/// mark only costs an instruction that would not have needed the select.
constexpr llvm::StringLiteral kMaskAttr = "heddle.past_end";

/// One side of a product: what the body computes from some of the inputs.
struct Factor {
  /// The operands that it reads, the largest first.
  llvm::SmallVector<unsigned, 1> inputs;
  /// The ops of the body that it takes, in order, and their result.
  llvm::SmallVector<mlir::Operation *, 1> ops;
  mlir::Value value;

  /// Whether it only casts one input. That keeps zero as zero, so a ragged tile
  /// may be padded before it.
  bool isCast() const;
};

/// out += lhs * rhs, whatever the op's name. Each factor is an elementwise
/// function of its inputs: most often a cast of one, or else a dequantisation.
struct Contraction {
  LoopRoles roles;
  std::array<Factor, 2> factors;
};

/// Whether `op` is a linalg op with a reduction loop.
bool isReduction(mlir::Operation *op);

/// What an op's loops may be like.
enum class LoopForm : uint8_t {
  /// One reduction, and each index one loop: what tiles take.
  Flat,
  /// Each role goes to whichever of its loops has the most factors of two, and
  /// the other reductions are the caller's to run. Factors are casts.
  SeveralDepths,
  /// Inputs may also be indexed by sums of loops: what flatten_loops takes.
  Linear
};

llvm::Expected<Contraction> matchContraction(mlir::linalg::LinalgOp op,
                                             LoopForm form = LoopForm::Flat);
bool isContraction(mlir::Operation *op, LoopForm form = LoopForm::Flat);

/// Whether `factor` of `op` depends on `loop`.
bool usesLoop(mlir::linalg::LinalgOp op, const Factor &factor, unsigned loop);

/// Refuses an op whose operands or body have no form on tiles.
llvm::Error checkTileForm(mlir::linalg::LinalgOp op, LoopForm form);
/// Whether `op` is a linalg op that has none even once its loops are flattened.
bool lacksTileForm(mlir::Operation *op);
/// The buffers that the body of `op` loads from itself, as a look-up does.
llvm::SmallVector<mlir::Value> getLookedUp(mlir::linalg::LinalgOp op);
/// Whether the body of `op` loads, asserts or branches. Only an op without a
/// reduction can do that on tiles.
bool isLookUp(mlir::Operation *op);
/// Whether `output` is a scan's: one that even the reduction loops index.
bool isRunningOutput(mlir::linalg::LinalgOp op, mlir::OpOperand &output);
/// The index along which the neighbours of `operand` lie in memory; null if it
/// has one element.
mlir::AffineExpr getMinorIndex(mlir::linalg::LinalgOp op,
                               mlir::OpOperand &operand);
/// The loop along which an input is contiguous, if `op` transposes that.
std::optional<unsigned> findTransposedLoop(mlir::linalg::LinalgOp op);
/// Refuses a `map` by which two iterations that run apart write one element.
llvm::Error checkOutputMap(mlir::linalg::LinalgOp op, mlir::AffineMap map);

/// An operand before the extension that the instruction will do itself.
struct NarrowOperand {
  /// With `takesConversion`, a small integer counts as extended to its float.
  explicit NarrowOperand(mlir::Value operand, bool takesConversion = false);

  mlir::Type getType() const;
  /// With "u" for "i" if it is extended unsigned.
  std::string getTypeName() const;

  mlir::Value value;
  bool isUnsigned = false;
};

/// Matches an op with only parallel loops, whose body works on whole tiles too.
llvm::Expected<LoopRoles> matchElementwise(mlir::linalg::LinalgOp op);

/// Matches either of those, or any other reduction over one loop. With
/// `asSum`, a contraction counts as such another.
llvm::Expected<LoopRoles> getLoopRoles(mlir::linalg::LinalgOp op,
                                       bool asSum = false);

} // namespace heddle

#endif // HEDDLE_ANALYSIS_CONTRACTION_H
