//===- Unfolding.h - Addresses in a view without strides --------*- C++ -*-===//

#ifndef HEDDLE_THREADS_DISTRIBUTE_UNFOLDING_H
#define HEDDLE_THREADS_DISTRIBUTE_UNFOLDING_H

#include "Threads/Distribute/ThreadBuilder.h"
#include "Tile/IR/TileOps.h"

namespace heddle {

/// Where one thread's elements of an access lie in the source of a tile.unfold.
///
/// An offset, and each number that a guard tests, is a sum of one part for the
/// row and one for the column. Along the side that a loop does not move, the
/// parts leave the loop. Along the other they are the same for all threads,
/// provided that a tile stays within the last digit.
class Unfolding {
public:
  Unfolding(ThreadBuilder &b, tile::GlobalAccess access,
            const mlir::IRMapping &scalars);

  /// A row or a column, as the thread's own part and a constant.
  struct Place {
    mlir::Value own;
    int64_t rest;
  };

  mlir::Value getOffset(std::array<Place, 2> places);
  /// Whether the element exists and `predicate`, which may be null, holds.
  mlir::Value exists(std::array<Place, 2> places, mlir::Value predicate);

private:
  /// What some digits add to the offset and to each guard.
  struct Part {
    mlir::Value offset;
    llvm::SmallVector<mlir::Value> guards;
    /// The same for the place in a table; null for 0.
    mlir::Value place;
  };

  Part getZero();
  void addDigit(Part &part, int64_t digit, mlir::Value number);
  void addIndex(Part &part, int64_t dim, mlir::Value index);
  Part getPart(unsigned side, Place place);
  mlir::Value getPageStart(mlir::Value row, mlir::Value column);
  mlir::Value narrow(mlir::Value index);
  mlir::Value getNumber(int64_t number);
  void findTaps(tile::GlobalAccess access);
  mlir::Value testTaps(llvm::ArrayRef<mlir::Value> own, mlir::Value predicate);

  ThreadBuilder &b;
  tile::UnfoldOp view;
  const mlir::IRMapping &scalars;
  llvm::SmallVector<llvm::SmallVector<int64_t>> factors;
  std::array<int64_t, 2> dims;
  /// Of indices, digits and guards.
  mlir::Type numberType;
  /// Unless a side stays within its last digit, the index where it starts.
  std::array<mlir::Value, 2> origins;
  /// What all of the threads' elements share.
  Part shared;
  /// Offsets have 32 bits where the source is known to be that small.
  mlir::Type offsetType;
  /// For each guard, the least and the most that `shared` adds; empty unless
  /// there are so few values in all that each can have a bit of a word.
  llvm::SmallVector<std::pair<int64_t, int64_t>> taps;
  std::array<llvm::DenseMap<std::pair<mlir::Value, int64_t>, Part>, 2> parts;
  llvm::DenseMap<std::pair<mlir::Value, mlir::Value>, mlir::Value> pageStarts;
};

} // namespace heddle

#endif // HEDDLE_THREADS_DISTRIBUTE_UNFOLDING_H
