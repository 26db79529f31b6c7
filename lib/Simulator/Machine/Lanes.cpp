//===- Lanes.cpp - Instructions of the lanes in a mask --------------------===//

#include "Simulator/Machine/Cluster.h"
#include "Simulator/Machine/Elements.h"
#include "Simulator/Machine/WaveUnit.h"
#include "llvm/ADT/Sequence.h"

using namespace heddle::sim;
using enum Site::Kind;

static uint32_t getMask(const ThreadState &thread) {
  return loadAs<uint32_t>(thread.operands + 3 * sizeof(uint64_t));
}

/// What `own` gets from a vote, a match or a reduction of `members`.
static Word poll(const Site &site, llvm::ArrayRef<unsigned> members,
                 llvm::ArrayRef<Word> values, unsigned own) {
  Word result = 0;
  for (unsigned lane : members) {
    if (site.kind != Reduce)
      result |= Word{site.kind == Match ? values[lane] == values[own]
                                        : values[lane] != 0}
                << lane;
    else
      result = lane == members.front()
                   ? values[lane]
                   : site.function({result, values[lane], 0, site.mode}) &
                         UINT32_MAX;
  }
  return result;
}

void Cluster::synchronizeLanes(unsigned first, uint64_t lanes) {
  Arrivals arrivals;
  for (uint64_t rest = lanes; rest; rest &= rest - 1) {
    unsigned id = first + std::countr_zero(rest);
    release(arrivals, id);
    // A wave's own accesses are made in order.
    if (threads[id].isWritingGlobal)
      arrivals.add(fibers.size() + id, threads[id].time - 1);
  }
  Clock known = arrivals.take();
  for (; lanes; lanes &= lanes - 1)
    threads[first + std::countr_zero(lanes)].known = known;
}

/// Such a lane gives a swizzle zero, whatever it holds.
static bool readsIdleLanes(const Site &swizzle, unsigned lanes,
                           uint64_t active) {
  if (std::cmp_equal(std::popcount(active), lanes))
    return false;
  std::array<std::array<Word, 2>, kMaxLanes> words;
  LanePointers registers;
  for (unsigned lane = 0; lane < lanes; ++lane) {
    words[lane] = {active >> lane & 1, 0};
    registers[lane] = reinterpret_cast<std::byte *>(words[lane].data());
  }
  runLaneMove(swizzle, lanes, registers, active);
  return llvm::any_of(llvm::seq(lanes), [&](unsigned lane) {
    return active >> lane & 1 && !words[lane][0];
  });
}

void Cluster::runOnLanes(uint32_t site, unsigned first, uint64_t active) {
  const Site &instruction = kernel.sites[site];
  counter.addWarps(site, 1);
  if (instruction.kind == WaveBarrier) {
    synchronizeLanes(first, active);
    return;
  }
  std::array<std::array<std::byte, 2 * sizeof(Word)>, kMaxLanes> idle{};
  LanePointers registers;
  for (unsigned lane = 0; lane < launch.lanesPerWarp; ++lane)
    registers[lane] =
        active >> lane & 1 ? threads[first + lane].operands : idle[lane].data();
  if (instruction.kind == Swizzle &&
      readsIdleLanes(instruction, launch.lanesPerWarp, active))
    report(HazardKind::DivergentWarp, site, first + std::countr_zero(active),
           [] { return "swizzles with lanes that are not active"; });
  runLaneMove(instruction, launch.lanesPerWarp, registers, active);
}

bool Cluster::runPartialWarps() {
  unsigned size = launch.lanesPerWarp;
  for (unsigned first = 0; first < threads.size(); first += size) {
    // Those furthest behind go first, since the others may be waiting for them.
    std::map<uint32_t, uint64_t> lanesAt;
    for (unsigned lane = 0; warpArrivals[first / size] && lane < size; ++lane) {
      const ThreadState &thread = threads[first + lane];
      if (thread.status == ThreadState::Status::Waiting &&
          kernel.sites[thread.site].kind >= Ballot &&
          kernel.sites[thread.site].kind <= WaveBarrier)
        lanesAt[thread.site] |= uint64_t{1} << lane;
    }
    if (lanesAt.empty())
      continue;
    auto [site, lanes] = *lanesAt.begin();
    runOnLanes(site, first, lanes);
    warpArrivals[first / size] -= std::popcount(lanes);
    for (; lanes; lanes &= lanes - 1)
      ready.push_front(first + std::countr_zero(lanes));
  }
  return !ready.empty();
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
  counter.addWarps(site, 1);
  if (instruction.kind == Shuffle) {
    runShuffle(instruction.shuffle, registers);
    return;
  }
  uint64_t lanes = 0;
  std::array<Word, kWarpLanes> values;
  for (unsigned lane : members) {
    lanes |= uint64_t{1} << lane;
    values[lane] = loadAs<Word>(registers[lane]);
  }
  if (instruction.kind == WarpBarrier) {
    synchronizeLanes(first, lanes);
    return;
  }
  std::array<Word, 2> results = {0, lanes};
  for (unsigned lane : members) {
    if (instruction.kind == Elect)
      results = {lane == members.back(), members.back()};
    else if (instruction.kind == Match || lane == members.front())
      results[0] = poll(instruction, members, values, lane);
    std::memcpy(registers[lane], results.data(), sizeof(results));
  }
}
