//===- CopyEngine.h - A way to move tiles to shared memory ------*- C++ -*-===//

#ifndef HEDDLE_TILE_ANALYSIS_COPYENGINE_H
#define HEDDLE_TILE_ANALYSIS_COPYENGINE_H

#include "Layout/RegisterLayout.h"
#include "Support/Registered.h"
#include "Tile/IR/TileOps.h"

namespace heddle {

class CopyEmitter;
class KernelState;

/// What the steps need to know of an engine, and its way to threads.
class CopyEngine : public Registered<CopyEngine, tile::CopyEngineKind> {
public:
  /// How the readers of a slot learn that a copy has landed.
  enum class Completion : uint8_t {
    /// It has once the threads have met.
    Synchronous,
    /// Copies are committed in groups, and a wait counts those.
    Group,
    /// Each slot has a full and an empty mbarrier.
    Mbarrier
  };

  virtual ~CopyEngine() = default;
  static const CopyEngine &of(tile::GlobalAccess access) {
    return get(tile::getEngine(access));
  }

  /// As the stage table shows it.
  virtual llvm::StringRef getName() const = 0;
  virtual Completion getCompletion() const = 0;
  /// Whether a block of `chip` can make `access` in this way.
  virtual bool canMake(tile::GlobalAccess access, const Chip &chip,
                       BlockShape block) const = 0;

  /// By how many iterations a copy takes its slot before that is read.
  virtual int64_t getFillLead(int64_t stages) const { return stages - 1; }
  /// Whether a wait counts instructions, so that each iteration must issue all
  /// of its copies, even those of no tile.
  virtual bool countsInstructions() const { return false; }

  /// Whether each thread says where in the slot its elements go, so that a copy
  /// can have bank conflicts.
  virtual bool takesThreadAddresses() const { return true; }
  /// The elements of `copy` that a swizzle must keep together.
  virtual int64_t getSwizzleGranule(tile::CopyOp copy, const Chip &chip,
                                    BlockShape block) const {
    return 1;
  }

  virtual std::unique_ptr<CopyEmitter>
  createEmitter(KernelState &state) const = 0;
};

} // namespace heddle

#endif // HEDDLE_TILE_ANALYSIS_COPYENGINE_H
