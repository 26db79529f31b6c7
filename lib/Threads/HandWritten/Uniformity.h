//===- Uniformity.h - What a kernel's threads do alike ----------*- C++ -*-===//

#ifndef HEDDLE_THREADS_HANDWRITTEN_UNIFORMITY_H
#define HEDDLE_THREADS_HANDWRITTEN_UNIFORMITY_H

#include "Analysis/Origins.h"
#include "Target/Chip.h"

namespace heddle {

/// The threads that do something together.
enum class ThreadScope : uint8_t { Block, Warp };

/// Which values are the same in all threads of a block, or of each warp.
class Uniformity {
public:
  explicit Uniformity(mlir::Operation *kernel,
                      ThreadScope scope = ThreadScope::Block);

  bool varies(mlir::Value value) const { return varying.contains(value); }

  /// What may keep the threads from all reaching `op` with the same operands: a
  /// branch, a loop, or `op` itself. Null if nothing does.
  mlir::Operation *findDivergence(mlir::Operation *op) const;
  /// The same for reaching `block`.
  mlir::Operation *findDivergence(mlir::Block *block) const;

private:
  bool anyVaries(mlir::ValueRange values) const {
    return llvm::any_of(values,
                        [&](mlir::Value value) { return varies(value); });
  }
  void markVarying(mlir::Value value);
  bool countsThroughWarp(mlir::Value value) const;
  bool isAlikeInEachGroup(mlir::Value value) const;
  bool isAlikeInEachGroup(mlir::AffineExpr expr, mlir::Operation *apply) const;

  mlir::Operation *kernel;
  std::optional<BlockSize> size;
  int64_t lanes, groupSize;
  llvm::DenseSet<mlir::Value> varying;
  llvm::SmallVector<mlir::Value> pending;
  /// What depends on a varying value, and has so far been found not to vary.
  llvm::SetVector<mlir::Value> excused;
};

/// The threads that do a collective op together: all that reach it with the
/// same operands, if those are whole blocks or, on NVIDIA's chips, single
/// warps.
std::optional<ThreadScope> getThreadScope(mlir::Operation *op,
                                          const Chip &chip);

/// Says why `op`, a `noun`, is not the whole block's.
llvm::Error refuseDivergence(mlir::Operation *op, llvm::StringRef noun,
                             const std::string &note);

} // namespace heddle

#endif // HEDDLE_THREADS_HANDWRITTEN_UNIFORMITY_H
