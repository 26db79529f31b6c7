//===- LayoutAssignment.h - A layout for every tile -------------*- C++ -*-===//

#ifndef HEDDLE_TILE_ANALYSIS_LAYOUTASSIGNMENT_H
#define HEDDLE_TILE_ANALYSIS_LAYOUTASSIGNMENT_H

#include "Layout/Exchange.h"
#include "Tile/IR/TileOps.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/SetVector.h"

namespace heddle {

/// Gives each tile value of a kernel its register layout. Products and
/// exchanges pin layouts, elementwise ops and loops pass them on, and whatever
/// remains is laid out to suit its global accesses.
class LayoutAssignment {
public:
  /// Refuses a kernel that cannot be distributed over its threads.
  static llvm::Expected<LayoutAssignment> compute(tile::KernelOp kernel);

  /// `value` must not be uniform.
  const RegisterLayout &get(mlir::Value value) const;
  /// The layout in which the threads perform `access`.
  RegisterLayout get(tile::GlobalAccess access) const;
  /// The layout in which the threads perform `write`.
  RegisterLayout get(tile::WriteOp write) const;
  /// Whether `tile` is laid out for a matrix instruction to multiply.
  bool isMatrixOperand(mlir::Value tile) const {
    return matrixOperands.contains(getLeader(tile));
  }
  /// How `read` may be performed.
  SharedTransfer getTransfer(tile::ReadOp read) const;
  /// How threads read or fill a ring by `op`; none if no thread picks the
  /// address.
  std::optional<SharedTransfer> getRingTransfer(mlir::Operation *op) const;
  const Exchange &getExchange(tile::ExchangeOp op) const {
    return exchanges.at(op);
  }
  /// The layouts of the lhs, rhs and accumulator of a product. A factor that is
  /// read from a slot has none.
  std::array<RegisterLayout, 3> getOperandLayouts(mlir::Operation *op) const;
  /// That of the metadata of its lhs (0) or rhs (1).
  static RegisterLayout getMetadataLayout(tile::MatrixProduct op,
                                          unsigned side);

  const Chip &getChip() const { return *chip; }
  /// The rule for reads of shared memory.
  Banks getBanks() const;
  BlockShape getBlock() const { return block; }

private:
  LayoutAssignment(const Chip &chip, BlockShape block)
      : chip(&chip), block(block) {}

  llvm::Error joinValues(mlir::Operation *op);
  llvm::Error pinProduct(mlir::Operation *op);
  llvm::Error pin(mlir::Value value, const RegisterLayout &layout);
  llvm::Error checkInstruction(tile::MatrixProduct op) const;
  /// A column lies with the rows of the tile that it sums or is spread over.
  llvm::Error pinColumn(mlir::Operation *op);
  /// The layout that suits `access`, and the `ring` that its tile goes to, if
  /// any.
  RegisterLayout getNatural(tile::GlobalAccess access, mlir::Value ring) const;
  /// Gives `value` a blocked layout unless it has one.
  void suggest(mlir::Value value, unsigned minorDim, int64_t width);
  mlir::Value getLeader(mlir::Value value) const;

  const Chip *chip;
  BlockShape block;
  /// The values that share a layout.
  llvm::EquivalenceClasses<mlir::Value> classes;
  llvm::DenseMap<mlir::Value, RegisterLayout> layouts;
  /// The leaders of the values that a matrix instruction multiplies.
  llvm::DenseSet<mlir::Value> matrixOperands;
  llvm::DenseMap<mlir::Operation *, Exchange> exchanges;
};

/// Whether every element of `tile` is the same scalar. Such a tile has no
/// layout of its own: each user takes it in the one that it needs.
bool isUniform(mlir::Value tile);

/// Whether `op` is a MatrixProduct, or a vector.contract of an MxK and a KxN
/// tile.
bool isTileProduct(mlir::Operation *op);

/// The lhs, rhs and accumulator of such a product.
std::array<mlir::Value, 3> getProductOperands(mlir::Operation *product);
inline mlir::Value getAccumulator(mlir::Operation *product) {
  return getProductOperands(product)[2];
}

/// Whether `op` is such a product in a tile kernel.
bool isKernelProduct(mlir::Operation *op);

/// `tile`, and all that it is an elementwise function of, the nearest first.
llvm::SetVector<mlir::Value> findSources(mlir::Value tile);

/// Whether `op` spreads a column over a tile.
bool isColumnBroadcast(mlir::Operation *op);

/// Whether `kernel` reduces rows, so that no row may be shared among warps.
bool reducesRows(tile::KernelOp kernel);

/// Refuses a number of warps that no block of `chip` can have.
llvm::Error checkWarps(mlir::Operation *op, int64_t warps, const Chip &chip);

/// Refuses an accumulator that would leave a thread fewer than `spare`
/// registers.
llvm::Error checkAccumulatorFits(mlir::Operation *product, int64_t warps,
                                 const Chip &chip, int64_t spare = 1);
/// ptxas cannot compile a wgmma with fewer to spare.
constexpr int64_t kWgmmaSpareRegisters = 26;

} // namespace heddle

#endif // HEDDLE_TILE_ANALYSIS_LAYOUTASSIGNMENT_H
