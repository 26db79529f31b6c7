//===- AsyncProxy.cpp - TMA and wgmma, as threads issue them --------------===//
//
// Each does its work at once, but leaves its accesses in the name of an agent
// other than the thread: an mbarrier's phase, or a group of a queue. Only a
// thread that has waited for that agent, or heard from one, follows them.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Machine/Cluster.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>

using namespace heddle::sim;
using llvm::formatv;

static constexpr uint32_t kPieceBytes = 16;

using Coordinates = std::array<int32_t, TensorMap::kMaxRank>;

static Coordinates toCoordinates(const uint64_t *words, unsigned rank) {
  Coordinates coordinates{};
  std::transform(words, words + rank, coordinates.begin(),
                 [](uint64_t word) { return static_cast<int32_t>(word); });
  return coordinates;
}

/// Returns the map of a TMA instruction, unless the instruction is illegal.
const TensorMap *Cluster::checkBox(uint32_t site, Words words,
                                   Words coordinates) {
  bool isArgument = false;
  for (auto [i, argument] : llvm::enumerate(kernel.arguments))
    isArgument |= argument.kind == Kernel::Argument::Kind::TensorMap &&
                  launch.arguments[i] == words[0];
  const auto *map = std::bit_cast<const TensorMap *>(words[0]);
  if (!isArgument || map->magic != TensorMap::kMagic) {
    reportIllegal(site, isArgument ? "uses the tensor map of an empty tensor"
                                   : "uses a tensor map that is no argument");
    return nullptr;
  }
  if (map->rank != kernel.sites[site].count) {
    reportIllegal(site, formatv("gives {0} coordinates to a map of rank {1}",
                                kernel.sites[site].count, map->rank));
    return nullptr;
  }
  constexpr uint64_t kBoxAlignment = 128;
  Observer access = makeAccess(site, running);
  uint64_t column = coordinates[0] * map->elementBytes;
  return checkAlignment(access, "shared", words[1], getSharedOffset(words[1]),
                        kBoxAlignment) &&
                 checkAlignment(access, "global", column, column, kPieceBytes)
             ? map
             : nullptr;
}

void Cluster::loadTensor(uint32_t site, Words words) {
  const TensorMap *map = checkBox(site, words, words + 4);
  if (!map)
    return;
  uint64_t to = words[1], barrierAddress = words[2];
  takeRank(site, barrierAddress);
  uint64_t targets = 1U << takeRank(site, to);
  if (kernel.sites[site].isMulticast)
    targets = words[3];
  if (!targets || targets >> blocks.size()) {
    reportIllegal(site, formatv("multicasts by the mask {0:x} in a cluster of "
                                "{1}",
                                targets, blocks.size()));
    return;
  }
  for (; targets; targets &= targets - 1) {
    unsigned rank = std::countr_zero(targets);
    Mbarrier *barrier = findMbarrier(site, rank, barrierAddress);
    if (!barrier)
      continue;
    Observer access = makeAccess(site, running);
    access.agent = barrier->agent;
    access.time = barrier->completions + 1;
    map->forEachPiece(
        toCoordinates(words + 4, map->rank),
        [&](uint32_t offset, uint64_t from, uint32_t bytes) {
          std::array<std::byte, kPieceBytes> piece{};
          if (bytes)
            std::memcpy(piece.data(), touchGlobal(access, from, bytes, false),
                        bytes);
          std::ranges::copy(
              piece, touchShared(access, rank,
                                 applySwizzle(to + offset, map->swizzleBytes),
                                 Touch::Write));
        });
    blocks[rank].obligations[access.agent] = access;
    barrier->receivedBytes += static_cast<int64_t>(map->getBoxBytes());
    completeIfReady(*barrier);
  }
}

void Cluster::storeTensor(uint32_t site, Words words) {
  const TensorMap *map = checkBox(site, words, words + 2);
  if (!map)
    return;
  Coordinates coordinates = toCoordinates(words + 2, map->rank);
  if (std::ranges::min(coordinates) < 0) {
    reportIllegal(site, "stores a box that starts at a negative coordinate");
    return;
  }
  std::optional<BulkQueues> &queues = self().bulk;
  if (!queues)
    queues = {Queue(addAgent()), Queue(addAgent())};
  Observer read = makeAccess(site, running);
  read.time = self().bulkGroups + 1;
  Observer write = read;
  read.agent = queues->reads.getAgent();
  write.agent = queues->writes.getAgent();
  map->forEachPiece(
      coordinates, [&](uint32_t offset, uint64_t to, uint32_t bytes) {
        if (!bytes)
          return;
        const std::byte *piece = touchShared(
            read, runningRank,
            applySwizzle(words[1] + offset, map->swizzleBytes), Touch::Read);
        std::memmove(touchGlobal(write, to, bytes, true), piece, bytes);
      });
  getOwnBlock().obligations[read.agent] = read;
}

void Cluster::waitForBulkGroups(uint32_t site) {
  ThreadState &thread = self();
  const Site &wait = kernel.sites[site];
  if (!thread.bulk || thread.bulkGroups <= wait.count)
    return;
  thread.bulk->reads.finish(thread.bulkGroups - wait.count, thread.known);
  if (!wait.awaitsReadsOnly)
    thread.bulk->writes.finish(thread.bulkGroups - wait.count, thread.known);
}

void Cluster::checkProxyFence(const Observer &async, const Access &earlier,
                              uint64_t offset, bool overwrites) {
  const std::vector<uint32_t> &fences = threads[earlier.thread].proxyFences;
  auto fence = std::ranges::upper_bound(fences, earlier.time);
  if (fence != fences.end() && (earlier.thread == async.thread ||
                                (*async.known)[earlier.agent] >= *fence))
    return;
  report(HazardKind::MissingFence, async.site, async.thread, [&] {
    return formatv("{0} shared address {1:x} by {2}, but {3} {4} it at {5} "
                   "with no fence.proxy.async before the barrier",
                   overwrites ? "overwrites" : "reads", offset,
                   kernel.sites[async.site].name,
                   describeThread(index, earlier.thread),
                   overwrites ? "read" : "wrote",
                   kernel.sites[earlier.site].location)
        .str();
  });
}

void Cluster::checkRefill(const Observer &write, const Shadow &shadow,
                          const std::vector<Access> *moreReads,
                          uint64_t offset) {
  auto check = [&](const Access &read) {
    // One that is not even ordered is a race.
    if (read && !read.isAsync() && write.follows(read))
      checkProxyFence(write, read, offset, /*overwrites=*/true);
  };
  llvm::for_each(shadow.reads, check);
  if (moreReads)
    llvm::for_each(*moreReads, check);
}

/// What all of `threads` know.
static Clock getCommonKnowledge(std::span<const ThreadState> threads) {
  Clock common = threads.front().known, last = common;
  for (const ThreadState &thread : threads) {
    if (std::exchange(last, thread.known) == thread.known)
      continue;
    auto less = llvm::makeIntrusiveRefCnt<SharedTimes>(*common);
    for (auto [agent, time] : llvm::enumerate(less->values))
      time = std::min(time, (*thread.known)[agent]);
    common = less;
  }
  return common;
}

void Cluster::issueWgmma(uint32_t site) {
  if (std::exchange(self().needsWgmmaFence, false))
    report(HazardKind::MissingFence, site, running, [] {
      return "issues a wgmma with no wgmma.fence since its accumulator was "
             "last "
             "used";
    });
  WarpgroupState &group = warpgroups[running / kWarpgroupThreads];
  if (!meet(group.arrivals, kWarpgroupThreads))
    return;

  // Two descriptors, and room for A, come before the accumulator.
  std::array<uint64_t, 2> descriptors;
  std::memcpy(descriptors.data(), self().operands, sizeof(descriptors));
  unsigned first = running & -kWarpgroupThreads;
  std::span members(&threads[first], kWarpgroupThreads);
  std::array<std::byte *, kWarpgroupThreads> accumulators;
  for (auto [member, accumulator] : llvm::zip(members, accumulators)) {
    accumulator = member.operands + sizeof(descriptors) + kWgmmaLhsBytes;
    if (std::memcmp(member.operands, descriptors.data(), sizeof(descriptors)) !=
        0)
      reportIllegal(site, "gives wgmma other descriptors than the rest of its "
                          "warpgroup");
  }
  for (uint64_t descriptor : descriptors)
    if (MatrixDescriptor(descriptor).baseOffset)
      reportIllegal(site, "gives wgmma a base offset, which the simulator does "
                          "not model; align the tile to its swizzle");

  if (!group.wgmmas)
    group.wgmmas = Queue(addAgent());
  Clock known = getCommonKnowledge(members);
  Observer access = makeAccess(site, first);
  access.known = known.get();
  access.isWarpWide = true;
  access.agent = group.wgmmas->getAgent();
  access.time = group.latestGroups[site] = self().wgmmaGroups + 1;
  auto read = [&](uint32_t offset) -> const std::byte * {
    uint64_t address = offset;
    for (const SharedMemory &memory : shared[runningRank])
      if ((memory.address & MatrixDescriptor::kAddressMask) <= offset)
        address = (memory.address & ~MatrixDescriptor::kAddressMask) | offset;
    return touchShared(access, runningRank, address, Touch::Read);
  };
  runWgmma(kernel.sites[site].mma, descriptors[0], descriptors[1], read,
           accumulators);
  leave(kWarpgroupThreads);
}

void Cluster::waitForWgmmas(uint32_t site) {
  std::optional<Queue> &queue = warpgroups[running / kWarpgroupThreads].wgmmas;
  uint32_t pending = kernel.sites[site].count;
  if (queue && self().wgmmaGroups > pending)
    queue->finish(self().wgmmaGroups - pending, self().known);
  self().retiredWgmmaGroups =
      std::max(self().retiredWgmmaGroups,
               std::max(self().wgmmaGroups, pending) - pending);
}

void Cluster::touchAccumulator(uint32_t site) {
  uint32_t wgmma = kernel.sites[site].count;
  self().needsWgmmaFence = true;
  if (warpgroups[running / kWarpgroupThreads].latestGroups[wgmma] >
      self().retiredWgmmaGroups)
    report(HazardKind::UnfinishedWgmma, site, running, [&] {
      return "uses the accumulator of the wgmma at " +
             kernel.sites[wgmma].location + " before a wait has covered it";
    });
}
