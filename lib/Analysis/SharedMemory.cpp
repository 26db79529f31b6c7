//===- SharedMemory.cpp - A kernel's use of shared memory -----------------===//

#include "Analysis/SharedMemory.h"

#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"

using namespace mlir;
using namespace heddle;

int64_t heddle::getRingBytes(int64_t slots, int64_t slotBytes) {
  // Swizzles assume that a ring starts at bank 0.
  constexpr int64_t kAlignment = 128;
  return static_cast<int64_t>(llvm::alignTo(slots * slotBytes, kAlignment));
}

int64_t heddle::getRingBytes(tile::KernelOp kernel) {
  int64_t bytes = 0;
  for (auto ring : kernel.getOps<tile::RingOp>())
    bytes += getRingBytes(ring.getNumSlots(), ring.getSlotBytes());
  return bytes;
}

int64_t heddle::getScratchBudget(tile::KernelOp kernel) {
  // Space that the rings have left is free; a little more costs no occupancy.
  constexpr int64_t kMinimum = 16 << 10;
  return std::max(getRingBytes(kernel), kMinimum);
}

std::string heddle::describeSlot(StringRef label, VectorType type) {
  return llvm::formatv("{0} ({1}x{2}x{3})", label, type.getDimSize(0),
                       type.getDimSize(1), type.getElementType());
}

llvm::Expected<SharedMemoryPlan>
heddle::planSharedMemory(tile::KernelOp kernel,
                         const LayoutAssignment &layouts) {
  SharedMemoryPlan plan;
  Block *body = kernel.getBody();
  Operation *lastUse = nullptr;
  for (auto ring : kernel.getOps<tile::RingOp>()) {
    plan.offsets[ring] = plan.bytes;
    plan.bytes += getRingBytes(ring.getNumSlots(), ring.getSlotBytes());
    for (Operation *user : ring->getUsers()) {
      user = body->findAncestorOpInBlock(*user);
      if (!lastUse || lastUse->isBeforeInBlock(user))
        lastUse = user;
    }
  }

  int64_t ringBytes = plan.bytes;
  kernel.walk([&](tile::ExchangeOp op) {
    bool reusesRings =
        !lastUse || lastUse->isBeforeInBlock(body->findAncestorOpInBlock(*op));
    int64_t offset = plan.offsets[op] = reusesRings ? 0 : ringBytes;
    int64_t bytes = layouts.getExchange(op).scratch.shape.product() *
                    getByteWidth(op.getType().getElementType());
    plan.bytes = std::max(plan.bytes, offset + bytes);
  });

  const Chip &chip = layouts.getChip();
  if (plan.bytes > chip.sharedBytesPerBlock)
    return refuse(kernel,
                  llvm::formatv("this kernel needs {0} bytes of shared memory; "
                                "{1} allows {2}",
                                plan.bytes, chip.name,
                                chip.sharedBytesPerBlock),
                  {"use smaller tiles or fewer stages"});
  return plan;
}
