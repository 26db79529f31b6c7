//===- Ranges.h - The values that a kernel's integers can take --*- C++ -*-===//

#ifndef HEDDLE_THREADS_HANDWRITTEN_RANGES_H
#define HEDDLE_THREADS_HANDWRITTEN_RANGES_H

#include "Analysis/Origins.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"

namespace heddle {

/// That of the chip recorded around `op`.
int64_t getLanesPerWarp(mlir::Operation *op);

/// Both ends are included.
struct Interval {
  int64_t min = INT64_MIN, max = INT64_MAX;

  static Interval at(int64_t point) { return {point, point}; }
  bool isPoint() const { return min == max; }
  bool meets(Interval other) const {
    return min <= other.max && other.min <= max;
  }
  /// These give the full interval on overflow.
  Interval operator+(Interval other) const;
  Interval operator*(Interval other) const;
};

/// Evaluates the integers of a kernel over intervals. With its thread and its
/// loops' counters bound, most indices evaluate to a point.
class RangeEvaluator {
public:
  RangeEvaluator(std::optional<BlockSize> size, int64_t lanesPerWarp)
      : size(size), lanes(lanesPerWarp) {}
  /// For the kernel around `op`.
  explicit RangeEvaluator(mlir::Operation *op);

  /// `number` counts through the block, with x fastest.
  void bindThread(int64_t number);
  void bind(mlir::Value value, Interval range);

  Interval get(mlir::Value value);
  Interval get(mlir::OpFoldResult number);
  Interval get(mlir::AffineExpr expr, mlir::AffineMap map,
               mlir::ValueRange operands);

  /// The bytes from the start of its one buffer to an element of `memref`;
  /// without `indices`, to any. The box of `extents` there is taken to be in
  /// bounds, if it can be.
  Interval getOffsets(mlir::Value memref, mlir::ValueRange indices,
                      llvm::ArrayRef<int64_t> extents);

private:
  Interval compute(mlir::Value value);
  std::optional<Interval> getPosition(mlir::Value value) const;
  Interval getThreadId(unsigned dim) const;
  Interval getStart(mlir::Value memref);
  Interval addIndices(mlir::Value memref,
                      llvm::ArrayRef<mlir::OpFoldResult> indices,
                      llvm::ArrayRef<int64_t> extents = {});

  std::optional<BlockSize> size;
  int64_t lanes;
  std::optional<int64_t> thread;
  llvm::DenseMap<mlir::Value, Interval> bound, known;
  unsigned depth = 0;
};

/// Turns sums of indices into affine expressions, with a symbol for each term
/// that is not affine, so that they can be compared.
class IndexLifter {
public:
  mlir::AffineExpr lift(mlir::Value index);
  std::optional<int64_t> getConstant(mlir::AffineExpr expr) const;

  /// The value of each symbol.
  llvm::SetVector<mlir::Value> terms;

private:
  int budget = 256;
};

/// a - b, if that is provably a constant.
std::optional<int64_t> getDifference(mlir::Value a, mlir::Value b);

} // namespace heddle

#endif // HEDDLE_THREADS_HANDWRITTEN_RANGES_H
