//===- FusionGroup.h - Ops that one block can run ---------------*- C++ -*-===//

#ifndef HEDDLE_LINALG_FUSIONGROUP_H
#define HEDDLE_LINALG_FUSIONGROUP_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace heddle {

/// A linalg op on buffers, and its neighbours that have the same parallel
/// loops.
///
/// Invariant: where two accesses may overlap and one writes, both name the same
/// buffer with the same indices. So no point of the parallel loops depends on
/// another, and the group may be tiled as one.
class FusionGroup {
public:
  enum class Reach : uint8_t {
    /// Elementwise ops on the root's output.
    Outputs,
    /// Also a contraction like the root, of the same lhs, that one of those
    /// reads.
    Siblings,
    /// Elementwise ops on the root's output or on the rows that the root
    /// reduces, and other reductions of
    /// such rows.
    Rows
  };
  /// Stands for a root's loop where a member of a group of rows has one of a
  /// single step.
  static constexpr unsigned kUnitLoop = UINT_MAX;
  using Filter = llvm::function_ref<bool(mlir::Operation *)>;

  explicit FusionGroup(mlir::linalg::LinalgOp root,
                       Reach reach = Reach::Outputs);

  /// Whether the root on its own keeps the invariant.
  bool isRootParallel() const { return !hasCrossing(accesses); }

  /// Adds the producers and consumers in the root's block that can all move to
  /// the place of the last one, and that `mayTake`, if given, admits.
  void addNeighbors(Filter mayTake = nullptr);

  bool contains(mlir::Operation *op) const { return rootLoops.contains(op); }
  /// For each loop of `member`, the root's loop that it runs with.
  llvm::ArrayRef<unsigned> getRootLoops(mlir::Operation *member) const {
    return rootLoops.at(member);
  }
  /// The map from the root's loops to those of `member`.
  mlir::AffineMap getLoopMap(mlir::Operation *member) const {
    return getLoopMap(getRootLoops(member));
  }
  /// For each loop of `member`, the entry of `all` for the root's, or `unit`.
  llvm::SmallVector<mlir::OpFoldResult>
  select(mlir::Operation *member, llvm::ArrayRef<mlir::OpFoldResult> all,
         mlir::OpFoldResult unit) const {
    return llvm::map_to_vector(getRootLoops(member), [&](unsigned loop) {
      return loop == kUnitLoop ? unit : all[loop];
    });
  }
  /// The members in program order. They must lie in one block.
  llvm::SmallVector<mlir::linalg::LinalgOp> getMembers() const;

private:
  struct Access {
    mlir::Value buffer;
    /// From the root's loops to the buffer's indices; null for a look-up.
    mlir::AffineMap map;
    bool writes;
  };

  llvm::SmallVector<Access> getAccesses(mlir::linalg::LinalgOp op,
                                        llvm::ArrayRef<unsigned> loops) const;
  bool hasCrossing(llvm::ArrayRef<Access> added) const;
  mlir::AffineMap getLoopMap(llvm::ArrayRef<unsigned> loops) const;
  /// Adds `op` if it exchanges data with a member, and keeps the invariant.
  bool tryAdd(mlir::linalg::LinalgOp op);
  using Loops = std::optional<llvm::SmallVector<unsigned>>;
  Loops alignWithOutputs(mlir::linalg::LinalgOp op);
  Loops alignWithRows(mlir::linalg::LinalgOp op);

  mlir::linalg::LinalgOp root;
  Reach reach;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<unsigned>> rootLoops;
  llvm::SmallVector<Access> accesses;
};

/// Whether two contractions have the same lhs, loops and types.
bool areSiblings(mlir::linalg::LinalgOp a, mlir::linalg::LinalgOp b);

} // namespace heddle

#endif // HEDDLE_LINALG_FUSIONGROUP_H
