//===- CpAsyncEngine.cpp - Copies by cp.async -----------------------------===//

#include "Nvidia/Nvidia.h"
#include "Support/ModuleTarget.h"
#include "Threads/Distribute/CopyEmitter.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"

using namespace mlir;
using namespace heddle;

namespace {
class CpAsyncEmitter : public CopyEmitter {
public:
  using CopyEmitter::CopyEmitter;

  void emitCopy(tile::CopyOp op) override;
  void emitCommit() override;
  void emitWait(tile::WaitOp op) override;
  void enterRegion() override { outerGroups.push_back(groupTokens.size()); }
  void leaveRegion() override {
    groupTokens.truncate(outerGroups.pop_back_val());
    copyTokens.clear();
  }

private:
  /// The tokens in scope: of uncommitted copies, and of groups, oldest first.
  SmallVector<Value> copyTokens, groupTokens;
  /// For each open region, the groups that there were before it.
  SmallVector<size_t> outerGroups;
};

class CpAsyncEngine : public CopyEngine {
public:
  StringRef getName() const override { return "cp.async"; }
  Completion getCompletion() const override { return Completion::Group; }
  bool canMake(tile::GlobalAccess access, const Chip &chip,
               BlockShape block) const override {
    return chip.hasAsyncCopy();
  }
  std::unique_ptr<CopyEmitter>
  createEmitter(KernelState &state) const override {
    return std::make_unique<CpAsyncEmitter>(state);
  }
};
} // namespace

void CpAsyncEmitter::emitCopy(tile::CopyOp op) {
  RegisterLayout layout = state.layouts.get(tile::GlobalAccess(op));
  GlobalWindow source = state.getWindow(op);
  SharedSlot slot = state.getSlot(op.getRing(), op.getSlot());
  int64_t elementBytes = getByteWidth(op.getTileType().getElementType());
  SharedAccess access =
      planSharedAccess({layout}, slot.getLayout(), elementBytes);
  int64_t width = std::min(access.width, source.getWidth());
  // Only a 16-byte copy can bypass L1.
  UnitAttr bypass = op.getBypassL1() && width * elementBytes == kMaxAccessBytes
                        ? b.getUnitAttr()
                        : UnitAttr();
  Value isFirst = b.isFirstHolder(layout);
  b.when(isFirst, nullptr, [&] {
    for (const RegisterGroup &group :
         getGroups(layout, getRun(slot.getLayout().minorDim, width))) {
      // Reading no elements fills with zeros.
      Value count;
      if (Value inBounds = source.isInBounds(group.origin))
        count = b.createOrFold<arith::SelectOp>(inBounds, b.getIndex(width),
                                                b.getIndex(0));
      Value from = source.getOffset(group.origin);
      Value token = nvgpu::DeviceAsyncCopyOp::create(
          b, b.getType<nvgpu::DeviceAsyncTokenType>(), slot.getView(),
          slot.getOffset(access, group.origin), source.getBuffer(), from,
          b.getIndexAttr(width), count, bypass);
      // A group takes in every copy before it, whether or not it names the
      // token.
      if (!isFirst)
        copyTokens.push_back(token);
    }
    return Value();
  });
}

void CpAsyncEmitter::emitCommit() {
  groupTokens.push_back(nvgpu::DeviceAsyncCreateGroupOp::create(
      b, b.getType<nvgpu::DeviceAsyncTokenType>(), copyTokens));
  // With nothing after its name, upstream's parser takes the next result for an
  // operand.
  if (std::exchange(copyTokens, {}).empty())
    groupTokens.back().getDefiningOp()->setAttr("heddle.no_tokens",
                                                b.getUnitAttr());
}

void CpAsyncEmitter::emitWait(tile::WaitOp op) {
  std::optional<uint64_t> pending = op.getPending();
  if (!pending)
    return;
  // The count decides what is waited for, but the op must name a group too.
  if (groupTokens.empty())
    emitCommit();
  size_t skipped = std::min<size_t>(*pending, groupTokens.size() - 1);
  nvgpu::DeviceAsyncWaitOp::create(
      b, ArrayRef(groupTokens).drop_back(skipped).back(),
      b.getI32IntegerAttr(static_cast<int32_t>(*pending)));
}

void nvidia::registerCpAsync() {
  CopyEngine::add<CpAsyncEngine>(tile::CopyEngineKind::CpAsync);
}
