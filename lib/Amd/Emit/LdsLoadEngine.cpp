//===- LdsLoadEngine.cpp - Loads straight to LDS --------------------------===//

#include "Amd/Emit/LdsLoadEngine.h"

#include "Amd/Amd.h"
#include "Support/ModuleTarget.h"
#include "Threads/Distribute/CopyEmitter.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"

using namespace mlir;
using namespace heddle;

int64_t heddle::getLdsLoadWidth(tile::CopyOp copy, const Chip &chip,
                                BlockShape block) {
  SharedLayout shared = tile::getRingOp(copy.getRing()).getLayout();
  int64_t elementBytes = getByteWidth(copy.getTileType().getElementType());
  RegisterLayout widest =
      RegisterLayout::getBlocked(shared.shape, copy.getMinorDim(),
                                 static_cast<int64_t>(copy.getWidth()), block);
  int64_t most = planSharedAccess({widest}, shared, elementBytes).width;
  // Every wave issues as many loads, so that one wait count suits them all.
  for (int64_t bytes : {16, 4}) {
    int64_t width = bytes / elementBytes;
    if (bytes <= chip.getLdsLoadBytes() && width <= most && !shared.panel &&
        !shared.padding && shared.minorDim == copy.getMinorDim() &&
        width * block.getNumThreads() <= getCore(shared.shape).product())
      return width;
  }
  return 0;
}

namespace {
class LdsLoadEmitter : public CopyEmitter {
public:
  using CopyEmitter::CopyEmitter;

  void setUp() override { b.keepLoadsInFlight(); }
  void emitCopy(tile::CopyOp op) override;
  void emitWait(tile::WaitOp op) override;
};

class LdsLoadEngine : public CopyEngine {
public:
  StringRef getName() const override { return "LDS load"; }
  Completion getCompletion() const override { return Completion::Group; }
  bool canMake(tile::GlobalAccess access, const Chip &chip,
               BlockShape block) const override {
    return getLdsLoadWidth(cast<tile::CopyOp>(access.getOperation()), chip,
                           block);
  }
  bool countsInstructions() const override { return true; }
  /// It writes consecutive lanes, whatever the swizzle.
  bool takesThreadAddresses() const override { return false; }
  int64_t getSwizzleGranule(tile::CopyOp copy, const Chip &chip,
                            BlockShape block) const override {
    return getLdsLoadWidth(copy, chip, block);
  }
  std::unique_ptr<CopyEmitter>
  createEmitter(KernelState &state) const override {
    return std::make_unique<LdsLoadEmitter>(state);
  }
};
} // namespace

void LdsLoadEmitter::emitCopy(tile::CopyOp op) {
  BlockShape block = state.layouts.getBlock();
  int64_t width = getLdsLoadWidth(op, b.getChip(), block);
  SharedLayout shared = tile::getRingOp(op.getRing()).getLayout();
  // Each lane writes the `width` elements after the last lane's, so it reads
  // from wherever the swizzle says that those belong.
  LinearMap positions = shared.getPositionMap();
  RegisterLayout layout{shared.shape, getRun(shared.minorDim, width)};
  for (int64_t thread = 1; thread < block.getNumThreads(); thread *= 2)
    (thread < block.lanes ? layout.lanes : layout.warps)
        .append(positions(thread * width));
  GlobalWindow source(b, op, state.buffers.at(op.getMemref()), state.scalars,
                      layout);

  SharedSlot slot = state.getSlot(op.getRing(), op.getSlot());
  Coord core = getCore(shared.shape);
  Value first = b.createOrFold<arith::IndexCastUIOp>(
      b.getIndexType(),
      b.addScaled(slot.getStart(), b.getWarp(), block.lanes * width));
  int64_t step = block.getNumThreads() * width;
  for (Coord copy : getBoxOrigins(shared.shape, core))
    for (int64_t offset = 0; offset < core.product(); offset += step)
      amdgpu::GatherToLDSOp::create(
          b, source.getBuffer(),
          source.getGuardedOffset(copy + Coord::unpack(positions(offset))),
          slot.getView(),
          b.createOrFold<arith::AddIOp>(
              first, b.getIndex(shared.getOffset(copy) + offset)),
          ThreadBuilder::getRunType(op.getTileType().getElementType(), width));
}

/// The fewest loads to LDS that a wave issues for any group.
static uint64_t countLoadsPerGroup(tile::KernelOp kernel,
                                   const LayoutAssignment &layouts) {
  int64_t fewest = INT32_MAX;
  kernel.walk([&](tile::CommitOp commit) {
    int64_t loads = 0;
    for (Operation *op = commit->getPrevNode();
         op && !isa<tile::CommitOp, scf::ForOp>(op); op = op->getPrevNode())
      if (auto copy = dyn_cast<tile::CopyOp>(op); copy && copy.getAsync())
        loads += copy.getTileType().getNumElements() /
                 layouts.getBlock().getNumThreads() /
                 getLdsLoadWidth(copy, layouts.getChip(), layouts.getBlock());
    fewest = std::min(fewest, loads);
  });
  return fewest;
}

void LdsLoadEmitter::emitWait(tile::WaitOp op) {
  std::optional<uint64_t> pending = op.getPending();
  if (!pending)
    return;
  // Loads finish in order, so leaving fewer in flight is always safe.
  constexpr uint64_t kMaxCount = 63;
  uint64_t loads = std::min(std::min(*pending, kMaxCount) *
                                countLoadsPerGroup(state.kernel, state.layouts),
                            kMaxCount);
  amdgpu::MemoryCounterWaitOp::create(
      b, b.getI32IntegerAttr(static_cast<int32_t>(loads)), nullptr, nullptr,
      nullptr, nullptr);
}

void amd::registerLdsLoads() {
  CopyEngine::add<LdsLoadEngine>(tile::CopyEngineKind::LdsLoad);
}
