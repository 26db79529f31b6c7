//===- Shapes.h - Which dynamic sizes must agree ----------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_HOST_SHAPES_H
#define HEDDLE_SIMULATOR_HOST_SHAPES_H

#include "Simulator/Host/Array.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/ADT/IntEqClasses.h"

namespace heddle::sim {

/// The dimensions of a function's values, in classes that its linalg ops and
/// assertions need to be equal. Linalg does not check that itself: a mismatch
/// is a stray access.
class ShapeClasses {
public:
  explicit ShapeClasses(mlir::func::FuncOp function);

  /// The number of sizes that a caller is free to choose.
  unsigned countFreeSizes() const { return freeClasses.size(); }
  /// The arguments' shapes, given those sizes in order of first appearance.
  llvm::SmallVector<Shape> getShapes(llvm::ArrayRef<int64_t> freeSizes) const;
  /// Changes those of the sizes that follow from others, such as the length of
  /// a concatenation, and raises those that a slice would not fit in.
  void deriveSizes(llvm::MutableArrayRef<int64_t> freeSizes) const;
  /// Refuses shapes that the function cannot take.
  llvm::Error check(llvm::ArrayRef<Shape> shapes) const;
  /// The size of a dimension of `value`, where the arguments' shapes tell.
  std::optional<int64_t> getSize(mlir::Value value, unsigned dim,
                                 llvm::ArrayRef<Shape> shapes) const;
  /// The largest product of the dynamic sizes of any one value.
  double getLargestVolume(llvm::ArrayRef<int64_t> freeSizes) const;
  /// The length of one of `op`'s loops; 1 where they do not tell.
  int64_t getExtent(mlir::linalg::LinalgOp op, unsigned loop,
                    llvm::ArrayRef<Shape> shapes) const;
  /// The length of all its loops of one kind, together.
  double getWork(mlir::linalg::LinalgOp op, mlir::utils::IteratorType kind,
                 llvm::ArrayRef<Shape> shapes) const;

private:
  /// Dimension -1 of an index is its value.
  unsigned getId(mlir::Value value, int dim);
  unsigned getClass(mlir::Value value, int dim) const {
    return classes.findLeader(ids.at({value, dim}));
  }
  void follow(mlir::func::FuncOp function);
  void join(mlir::Operation *op);
  void relate(mlir::Operation *op);
  void relateSlice(mlir::OffsetSizeAndStrideOpInterface slice,
                   mlir::Value whole);
  /// The size of each class that follows from `freeSizes`.
  llvm::DenseMap<unsigned, int64_t>
  deriveAll(llvm::ArrayRef<int64_t> freeSizes) const;

  /// A size that is a sum, a product or the like of others.
  struct Relation {
    unsigned result;
    llvm::SmallVector<unsigned> terms;
    std::function<std::optional<int64_t>(llvm::ArrayRef<int64_t>)> compute;
    /// Whether the size may also be more.
    bool isLowerBound = false;
  };

  mlir::Block::BlockArgListType arguments;
  llvm::DenseMap<std::pair<mlir::Value, int>, unsigned> ids;
  llvm::IntEqClasses classes;
  llvm::DenseMap<unsigned, int64_t> staticSizes;
  llvm::SmallVector<unsigned> freeClasses;
  std::vector<Relation> relations;
  llvm::DenseSet<mlir::Operation *> followed;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_HOST_SHAPES_H
