//===- Lanes.cpp - Instructions of the lanes in a mask --------------------===//

#include "Simulator/Machine/Cluster.h"
#include "Simulator/Machine/Elements.h"

using namespace heddle::sim;
using enum Site::Kind;

static uint32_t getMask(const ThreadState &thread) {
  return loadAs<uint32_t>(thread.operands + 3 * sizeof(uint64_t));
}

static uint32_t combine(Site::Reduction reduction, uint32_t a, uint32_t b) {
  using enum Site::Reduction;
  bool isLess = reduction == Min || reduction == Max
                    ? static_cast<int32_t>(a) < static_cast<int32_t>(b)
                    : a < b;
  switch (reduction) {
  case Add:
    return a + b;
  case And:
    return a & b;
  case Or:
    return a | b;
  case Xor:
    return a ^ b;
  default:
    return isLess == (reduction == Min || reduction == UnsignedMin) ? a : b;
  }
}

/// What all of `members` get from a vote or a reduction.
static uint32_t poll(const Site &site, llvm::ArrayRef<unsigned> members,
                     const LanePointers &registers) {
  uint32_t result = 0;
  for (unsigned lane : members) {
    auto value = loadAs<uint32_t>(registers[lane]);
    result = site.kind == Vote         ? result | value << lane
             : lane == members.front() ? value
                                       : combine(site.reduction, result, value);
  }
  return result;
}

void Cluster::meetLanes(uint32_t site) {
  const Site &instruction = kernel.sites[site];
  unsigned first = running & -kWarpLanes;
  uint32_t mask = getMask(self());
  if (!(mask >> (running - first) & 1)) {
    reportIllegal(site, "runs " + instruction.name +
                            " with a mask that leaves it out");
    return;
  }
  // Lanes that the block does not have count as exited, and are not waited for.
  llvm::SmallVector<unsigned, kWarpLanes> members;
  self().awaitsLanes = true;
  for (unsigned lane = kWarpLanes; lane-- > 0;) {
    const ThreadState &other = threads[first + lane];
    if (!(mask >> lane & 1) || other.status == ThreadState::Status::Absent)
      continue;
    if (!other.awaitsLanes || getMask(other) != mask ||
        (other.site != site &&
         kernel.sites[other.site].name != instruction.name)) {
      suspend();
      return;
    }
    members.push_back(lane);
  }

  // What is read from any other lane is undefined.
  std::array<std::array<std::byte, 3 * sizeof(uint64_t)>, kWarpLanes> undefined;
  std::memset(undefined.data(), 0xFF, sizeof(undefined));
  LanePointers registers;
  for (unsigned lane = 0; lane < kWarpLanes; ++lane)
    registers[lane] = undefined[lane].data();
  for (unsigned lane : members) {
    registers[lane] = threads[first + lane].operands;
    threads[first + lane].awaitsLanes = false;
    if (first + lane != running)
      ready.push_back(first + lane);
  }
  issues.addWarps(site, 1);
  if (instruction.kind == Shuffle) {
    runShuffle(instruction.shuffle, registers);
  } else if (instruction.kind == WarpBarrier) {
    Arrivals arrivals;
    for (unsigned lane : members) {
      arrivals.add(threads[first + lane].known);
      arrivals.add(first + lane, threads[first + lane].time++);
    }
    Clock known = arrivals.take();
    for (unsigned lane : members)
      threads[first + lane].known = known;
  } else {
    uint32_t result = poll(instruction, members, registers);
    for (unsigned lane : members) {
      uint32_t own =
          instruction.kind == Elect ? lane == members.back() : result;
      std::memcpy(registers[lane], &own, sizeof(own));
    }
  }
}
