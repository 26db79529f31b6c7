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

/// out += cast(input 0) * cast(input 1) over one loop, whatever the op's name.
struct Contraction {
  LoopRoles roles;
  /// The casts that each input goes through, in order. They keep zero as zero,
  /// so a ragged tile may be padded before them.
  std::array<llvm::SmallVector<mlir::Operation *, 1>, 2> casts;
};

/// With `takesSeveralDepths`, each role goes to whichever of its loops has the
/// most factors of two, and the other reductions are the caller's to run.
llvm::Expected<Contraction> matchContraction(mlir::linalg::LinalgOp op,
                                             bool takesSeveralDepths = false);

/// Matches an op with only parallel loops, whose body works on whole tiles too.
llvm::Expected<LoopRoles> matchElementwise(mlir::linalg::LinalgOp op);

/// Matches whichever of the two `op` could be.
llvm::Expected<LoopRoles> getLoopRoles(mlir::linalg::LinalgOp op);

/// The name of an input's type, with "u" for "i" if it is extended unsigned.
std::string getInputTypeName(mlir::linalg::LinalgOp op,
                             const Contraction &contraction, unsigned input);

} // namespace heddle

#endif // HEDDLE_ANALYSIS_CONTRACTION_H
