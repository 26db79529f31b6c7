//===- StageTable.h - What runs how far ahead -------------------*- C++ -*-===//

#ifndef HEDDLE_TILE_ANALYSIS_STAGETABLE_H
#define HEDDLE_TILE_ANALYSIS_STAGETABLE_H

#include "Tile/Analysis/CopyEngine.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace heddle {

/// The stages that a copy has been given, until its loop is pipelined.
constexpr llvm::StringLiteral kStagesAttr = "heddle.stages";

/// When one copy runs. A lead counts the iterations by which a step comes
/// before the reads of its tile.
struct StageRow {
  tile::CopyOp copy;
  const CopyEngine *engine;
  /// When global memory is read.
  int64_t issueLead;
  /// When the slot is taken.
  int64_t fillLead;

  bool isSynchronous() const {
    return engine->getCompletion() == CopyEngine::Completion::Synchronous;
  }
  bool isGrouped() const {
    return engine->getCompletion() == CopyEngine::Completion::Group;
  }
  bool hasMbarriers() const {
    return engine->getCompletion() == CopyEngine::Completion::Mbarrier;
  }
  /// A slot is alive from its fill to its last read.
  int64_t getNumSlots() const { return fillLead + 1; }
};

/// The plan for pipelining a loop; expanding it is a separate job.
struct StageTable {
  mlir::scf::ForOp loop;
  /// The tiles alive at once, of the copy that has the most.
  int64_t stages;
  llvm::SmallVector<StageRow> rows;
  /// The product that runs on into the next iteration, if any. That iteration
  /// then releases its slots, and fills them, after its own product has
  /// started.
  tile::MatrixProduct overlapped;
  /// Set if the last tile, which may be partial, can go first: the copies'
  /// bounds along K. The loop then only copies whole tiles, and tests none.
  llvm::SmallVector<mlir::Value> raggedBounds;

  /// The groups that a wait leaves in flight; none without async copies.
  std::optional<int64_t> getPendingGroups() const;
  std::string toString() const;
};

/// Whether `op` fills a slot with a tile that its loop has loaded an iteration
/// before, as a pipeline through registers does.
bool writesCarriedTile(mlir::Operation *op);

/// Refuses a number of stages that no pipeline has.
llvm::Error checkStages(mlir::Operation *loop, int64_t stages);

/// Plans to run every copy in `loop` ahead, in `stages` unless it has its own.
/// Those of the `named` copies give way to `stages`. Refuses if that would
/// change what a copy reads, or the slots would not fit the chip.
llvm::Expected<StageTable>
planStages(mlir::scf::ForOp loop, int64_t stages,
           llvm::ArrayRef<mlir::Operation *> named = {});

/// The ops of `loop` that `op`'s operands are computed by, in program order.
llvm::SmallVector<mlir::Operation *> getOperandSlice(mlir::Operation *op,
                                                     mlir::scf::ForOp loop);

} // namespace heddle

#endif // HEDDLE_TILE_ANALYSIS_STAGETABLE_H
