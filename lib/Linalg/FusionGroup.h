//===- FusionGroup.h - Ops that one block can run ---------------*- C++ -*-===//

#ifndef HEDDLE_LINALG_FUSIONGROUP_H
#define HEDDLE_LINALG_FUSIONGROUP_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace heddle {

/// A linalg op on buffers, and elementwise ops over the same parallel loops.
///
/// Invariant: where two accesses may overlap and one writes, both name the same
/// buffer with the same indices. So no point of the parallel loops depends on
/// another, and the group may be tiled as one.
class FusionGroup {
public:
  /// Subviews made inside `scope` count as the buffer that they are cut from.
  explicit FusionGroup(mlir::linalg::LinalgOp root,
                       mlir::Operation *scope = nullptr);

  /// Whether the root on its own keeps the invariant.
  bool isRootParallel() const { return !hasCrossing(accesses); }

  /// Adds `op` if it exchanges data with a member, and keeps the invariant.
  bool tryAdd(mlir::linalg::LinalgOp op);

  /// Adds the producers and consumers in the root's block that can all move to
  /// the place of the last one.
  void addNeighbors();

  bool contains(mlir::Operation *op) const { return rootLoops.contains(op); }
  /// For each loop of `member`, the root's loop that it runs with.
  llvm::ArrayRef<unsigned> getRootLoops(mlir::Operation *member) const {
    return rootLoops.at(member);
  }
  /// The members in program order. They must lie in one block.
  llvm::SmallVector<mlir::linalg::LinalgOp> getMembers() const;

private:
  struct Access {
    mlir::Value buffer;
    /// From the root's loops to the buffer's indices.
    mlir::AffineMap map;
    bool writes;
  };

  llvm::SmallVector<Access> getAccesses(mlir::linalg::LinalgOp op,
                                        llvm::ArrayRef<unsigned> loops) const;
  bool hasCrossing(llvm::ArrayRef<Access> added) const;
  mlir::Value getBuffer(mlir::Value view) const;

  mlir::linalg::LinalgOp root;
  mlir::Operation *scope;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<unsigned>> rootLoops;
  llvm::SmallVector<Access> accesses;
};

} // namespace heddle

#endif // HEDDLE_LINALG_FUSIONGROUP_H
