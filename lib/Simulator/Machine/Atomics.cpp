//===- Atomics.cpp - The order that atomics and fences make ---------------===//
//
// A write that releases leaves what its thread knows at its address, and a read
// that acquires takes that. A fence makes the relaxed atomics after it release,
// and those before it acquire. Both sides' scopes must hold both threads.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Machine/Cluster.h"

#include <cstring>

using namespace heddle::sim;

const Release *Cluster::makeRelease() {
  ThreadState &thread = self();
  return &launch.releases.emplace_back(
      Release{&launch.releases,
              {thread.heard, thread.known->heard},
              thread.known,
              static_cast<uint32_t>(index),
              thread.time++,
              static_cast<Agent>(running)});
}

void Cluster::synchronize(const Site &atomic, const std::byte *place,
                          bool reads, bool writes) {
  ThreadState &thread = self();
  const Release *own = writes && atomic.releases ? makeRelease() : nullptr;
  for (size_t scope = 0; scope <= static_cast<size_t>(atomic.scope); ++scope) {
    if (!kernel.usesScope[scope])
      continue;
    // Each block, each cluster and the device has a number of its own.
    uint64_t group = scope + kScopes * std::array<uint64_t, kScopes>{
                                           index * blocks.size() + runningRank,
                                           index, 0}[scope];
    // A write that does not read ends the chain of those before it.
    const Release *held =
        reads ? launch.released.lookup({place, group}) : nullptr;
    const Release *&learnt =
        atomic.acquires ? thread.heard : thread.unfenced[scope];
    if (!atomic.isBlind)
      learnt = Release::join(learnt, held);
    if (!writes)
      continue;
    held = Release::join(
        held,
        own ? own : Release::join(thread.fenced[scope], thread.known->fenced));
    if (held)
      launch.released[{place, group}] = held;
    else
      launch.released.erase({place, group});
  }
}

void Cluster::fence(const Site &site) {
  ThreadState &thread = self();
  thread.isWritingShared &= !site.coversShared;
  if (site.coversGlobal && std::exchange(thread.isWritingGlobal, false))
    thread.globalWritesTime = thread.time++;
  size_t scopes = kernel.runsInOrder ? static_cast<size_t>(site.scope) + 1 : 0;
  for (size_t scope = 0; site.acquires && scope < scopes; ++scope)
    thread.heard = Release::join(
        thread.heard, std::exchange(thread.unfenced[scope], nullptr));
  if (!site.releases)
    return;
  if (scopes)
    std::fill_n(thread.fenced.begin(), scopes, makeRelease());
  if (site.scope != Scope::Block) {
    thread.fenceTime = thread.time++;
    thread.knownAtFence = thread.known;
  }
}

void Cluster::watchForSpinning(uint32_t site, uint64_t address,
                               const std::byte *held) {
  constexpr uint64_t kTurn = 1 << 10, kMaxIdle = 1 << 22;
  std::pair<uint64_t, uint64_t> now{address, 0};
  std::memcpy(&now.second, held,
              std::min<size_t>(kernel.sites[site].bytes, sizeof(now.second)));
  auto &last = self().lastAtomics;
  // Other blocks may end this kind of spin.
  stillLooks = 0;
  // A spin with barriers in it does more work for each atomic.
  uint64_t work = 1 + std::min(std::exchange(switches, 0), kTurn);
  if (!llvm::is_contained(last, now)) {
    last = {now, last[0]};
    launch.idleWork = 0;
    return;
  }
  launch.idleWork += work;
  if (launch.idleWork < kMaxIdle) {
    isSpinning = launch.idleWork % kTurn < work;
    return;
  }
  report(HazardKind::Deadlock, site, running, [] {
    return "spins on memory that no resident block changes; here a launch runs "
           "only after the last";
  });
  abandon();
}
