//===- Distributor.h - One block's program, per thread ----------*- C++ -*-===//

#ifndef HEDDLE_THREADS_DISTRIBUTE_DISTRIBUTOR_H
#define HEDDLE_THREADS_DISTRIBUTE_DISTRIBUTOR_H

#include "Threads/Distribute/EmitTma.h"
#include "Threads/Distribute/Mbarriers.h"
#include "Threads/Distribute/Outline.h"
#include "Tile/Analysis/SharedMemory.h"
#include "Tile/Analysis/WarpRoles.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace heddle {

/// Rewrites a block's program, op by op, as the program of each of its threads.
class Distributor {
public:
  Distributor(tile::KernelOp kernel, const LayoutAssignment &layouts,
              const SharedMemoryPlan &shared, WarpRoles roles);

  mlir::Operation *run(mlir::RewriterBase &rewriter);

private:
  /// A producer has the acquires and copies of TMA's rings, and a consumer the
  /// rest. Both have all the loops and scalars.
  enum class Role : uint8_t { Whole, Producer, Consumer };

  // Distribute.cpp: control flow
  void setUpTma();
  void emitRoles();
  /// The kernel's body, for each index that the block has.
  void emitProgram(Role part);
  void emit(mlir::Block &block);
  void emit(mlir::scf::ForOp op);
  void emit(mlir::scf::IfOp op);
  void emitScalar(mlir::Operation *op);
  /// Starts a loop that `counter` is mapped to, and that counts as `bounds` do.
  mlir::scf::ForOp openLoop(mlir::Value counter,
                            std::array<mlir::Value, 3> bounds,
                            mlir::ValueRange inits);
  bool isInRole(mlir::Operation *op);
  /// What loops and branches carry besides their own values.
  llvm::SmallVector<mlir::Value> getParities();
  void setParities(mlir::ValueRange parities);
  /// Takes what `loop` carries apart into pieces, and puts those together
  /// again.
  llvm::SmallVector<mlir::Value> flatten(mlir::ValueRange values,
                                         mlir::scf::ForOp loop);
  void bind(mlir::ValueRange values, mlir::ValueRange pieces);
  /// The type of the pieces in which a loop carries `tile`.
  mlir::Type getCarriedType(mlir::Value tile);

  // TileOps.cpp
  void emitTileOp(mlir::Operation *op);
  void emit(tile::LoadOp op);
  void emit(tile::StoreOp op);
  void emit(tile::CopyOp op);
  void emit(tile::AcquireOp op);
  void emit(tile::ReleaseOp op);
  void emit(tile::CommitOp op);
  void emit(tile::WaitOp op);
  void emit(tile::ReadOp op);
  void emit(tile::WriteOp op);
  void emit(tile::ExchangeOp op);
  void emit(tile::CoordinateOp op);
  void emit(tile::ReduceOp op);
  void emitColumnBroadcast(mlir::Operation *op);
  void emit(tile::WgmmaOp op);
  void emit(tile::WgmmaWaitOp op);
  void emitProduct(mlir::Operation *op);
  void emitOther(mlir::Operation *op);

  Fragment getFragment(mlir::Value tile, const RegisterLayout &layout);
  GlobalWindow getWindow(tile::GlobalAccess access);
  SharedSlot getSlot(mlir::Value ring, mlir::Value slot);
  SharedBuffer viewShared(mlir::Operation *owner, mlir::Type element,
                          int64_t elements);
  /// Null unless TMA fills the first of `rings`.
  Mbarriers *getMbarriers(mlir::ValueRange rings);

  tile::KernelOp kernel;
  const LayoutAssignment &layouts;
  const SharedMemoryPlan &shared;
  WarpRoles roles;
  llvm::DenseSet<mlir::Operation *> barriers;
  Outliner outliner;
  ThreadBuilder b;
  Role role = Role::Whole;
  mlir::IRMapping scalars;
  llvm::DenseMap<mlir::Value, Fragment> fragments;
  llvm::DenseMap<mlir::Value, FlatBuffer> buffers;
  llvm::DenseMap<mlir::Operation *, SharedBuffer> views;
  /// The tokens in scope: of uncommitted copies, and of groups, oldest first.
  llvm::SmallVector<mlir::Value> copyTokens, groupTokens;
  std::vector<Mbarriers> mbarriers;
  llvm::DenseMap<mlir::Operation *, mlir::Value> tensorMaps;
  /// Whether a TMA store may still be reading the scratch space.
  bool isStoring = false;
};

} // namespace heddle

#endif // HEDDLE_THREADS_DISTRIBUTE_DISTRIBUTOR_H
