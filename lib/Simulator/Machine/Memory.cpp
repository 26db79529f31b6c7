//===- Memory.cpp - Checking a cluster's accesses -------------------------===//

#include "Simulator/Machine/Cluster.h"

#include "llvm/Support/FormatVariadic.h"

#include <bit>
#include <cstring>
#include <thread>

using namespace heddle::sim;
using llvm::formatv;

static bool isShared(uint64_t address) {
  return address - SharedVariable::kSpacing <
         SharedVariable::kMaxCount * SharedVariable::kSpacing;
}

static const char *getVerb(bool writes) { return writes ? "writes" : "reads"; }

Observer Cluster::makeAccess(uint32_t site, unsigned thread) const {
  auto id = static_cast<uint16_t>(thread);
  return {{static_cast<uint32_t>(index), threads[id].time, site, false, false,
           id, id},
          threads[id].known.get()};
}

unsigned Cluster::takeRank(uint32_t site, uint64_t &address) {
  uint64_t tag = address >> SharedVariable::kRankShift;
  address -= tag << SharedVariable::kRankShift;
  if (tag > blocks.size())
    reportIllegal(site, formatv("addresses block {0} of a cluster of {1}",
                                tag - 1, blocks.size()));
  return tag && tag <= blocks.size() ? tag - 1 : runningRank;
}

std::byte *Cluster::getScratch(uint32_t bytes) {
  // Sized once for the largest access, since earlier results stay in use.
  if (scratch.empty())
    scratch.resize(std::ranges::max(kernel.sites, {}, &Site::bytes).bytes /
                       sizeof(scratch[0]) +
                   1);
  std::memset(scratch.data(), 0xFF, bytes);
  return reinterpret_cast<std::byte *>(scratch.data());
}

bool Cluster::checkAlignment(const Access &access, const char *memory,
                             uint64_t address, uint64_t offset,
                             uint64_t bytes) {
  if ((address & (bytes - 1)) == 0)
    return true;
  report(HazardKind::Misaligned, access.site, access.thread, [&] {
    return formatv("accesses {0} bytes at {1} address {2:x}, which is aligned "
                   "to only {3}",
                   bytes, memory, offset, address & -address)
        .str();
  });
  return false;
}

std::byte *Cluster::touchShared(const Observer &access, unsigned rank,
                                uint64_t address, Touch touch) {
  using Use = SharedMemory::Use;
  const Site &site = kernel.sites[access.site];
  uint32_t bytes = site.bytes;
  bool writes = touch != Touch::Read;
  uint64_t variable = address / SharedVariable::kSpacing - 1;
  SharedMemory *memory =
      variable < kernel.shared.size() ? &shared[rank][variable] : nullptr;
  uint64_t offset = memory ? address - memory->address : address;
  uint64_t size = memory ? memory->data.size() : 0;
  if (!memory || offset > size || bytes > size - offset) {
    report(HazardKind::OutOfBounds, access.site, access.thread, [&] {
      return formatv("{0} {1} bytes at shared address {2}, outside a variable "
                     "of {3} bytes",
                     getVerb(writes), bytes, static_cast<int64_t>(offset), size)
          .str();
    });
    return getScratch(bytes);
  }
  if (!checkAlignment(access, "shared", address, offset, site.pieceBytes))
    return getScratch(bytes);

  if (touch != Touch::EndCopy && touch != Touch::Mbarrier)
    issues.addBytes(access.site, /*isShared=*/true, writes, bytes);
  int shift = std::countr_zero(kernel.sharedGranule);
  for (uint64_t at = offset; at < offset + bytes; at += kernel.sharedGranule) {
    Shadow &shadow = memory->shadow[at >> shift];
    Use &use = memory->uses[at >> shift];
    if (touch == Touch::EndCopy) {
      // Only now is the data there, and only for the thread that waited.
      use = Use::Data;
      shadow.write = access;
    } else if (use == Use::AwaitsCopy) {
      report(HazardKind::UnfinishedAsyncCopy, access.site, access.thread, [&] {
        return formatv("{0} shared address {1:x} before {2} has waited for its "
                       "copy there, issued at {3}",
                       getVerb(writes), at,
                       describeThread(index, shadow.write.thread),
                       kernel.sites[shadow.write.site].location)
            .str();
      });
    } else if (use == Use::Mbarrier) {
      reportIllegal(access.site,
                    formatv("{0} shared address {1:x}, which holds "
                            "an mbarrier",
                            getVerb(writes), at));
    } else if (!shadow.write &&
               (!writes || (access.isAtomic && site.name != "st"))) {
      report(HazardKind::UninitializedShared, access.site, access.thread, [&] {
        return formatv("reads shared address {0:x}, which nothing has written",
                       at)
            .str();
      });
      shadow.addRead(access);
    } else {
      auto *more =
          kernel.hasPartialOrder ? &memory->moreReads[at >> shift] : nullptr;
      if (writes && access.isAsync())
        checkRefill(access, shadow, more, at);
      if (Access rival = writes ? shadow.addWrite(access, more)
                                : shadow.addRead(access, more))
        reportRace(access, rival, writes, /*isShared=*/true,
                   [&] { return formatv("shared address {0:x}", at).str(); });
      else if (!writes && access.isAsync() && !shadow.write.isAsync())
        checkProxyFence(access, shadow.write, at, /*overwrites=*/false);
      use = touch == Touch::BeginCopy  ? Use::AwaitsCopy
            : touch == Touch::Mbarrier ? Use::Mbarrier
                                       : Use::Data;
    }
  }
  return &memory->data[offset];
}

std::byte *Cluster::touchGlobal(const Observer &access, uint64_t address,
                                uint32_t bytes, bool writes) {
  auto getOffset = [&](const Region &region) {
    return address - reinterpret_cast<uint64_t>(region.buffer->data);
  };
  auto region = std::ranges::find_if(launch.regions, [&](const Region &r) {
    return getOffset(r) < r.buffer->bytes &&
           bytes <= r.buffer->bytes - getOffset(r);
  });
  if (region == launch.regions.end()) {
    report(HazardKind::OutOfBounds, access.site, access.thread,
           [&]() -> std::string {
             auto nearest = std::ranges::min_element(
                 launch.regions, {}, [&](const Region &r) {
                   return std::min(getOffset(r), -getOffset(r));
                 });
             if (nearest == launch.regions.end())
               return formatv("{0} address {1:x}, which is not device memory",
                              getVerb(writes), address);
             return formatv(
                 "{0} {1} bytes at global address {2} of buffer {3}, which "
                 "has {4} bytes",
                 getVerb(writes), bytes,
                 static_cast<int64_t>(getOffset(*nearest)),
                 nearest - launch.regions.begin(), nearest->buffer->bytes);
           });
    return getScratch(bytes);
  }
  uint64_t offset = getOffset(*region);
  if (!checkAlignment(access, "global", address, offset,
                      kernel.sites[access.site].pieceBytes))
    return getScratch(bytes);
  issues.addBytes(access.site, /*isShared=*/false, writes, bytes);
  if (writes && region->buffer->written)
    std::memset(region->buffer->written->get() + offset, 1, bytes);

  constexpr uint64_t kPageBytes = 4096;
  for (uint64_t at = offset; region->shadow && at < offset + bytes;
       at += kernel.globalGranule) {
    std::atomic_flag &lock =
        launch.locks[at / kPageBytes % launch.locks.size()];
    while (lock.test_and_set(std::memory_order_acquire))
      std::this_thread::yield();
    Shadow &shadow = region->shadow->get<Shadow>()[at / kernel.globalGranule];
    Access rival = writes ? shadow.addWrite(access) : shadow.addRead(access);
    lock.clear(std::memory_order_release);
    if (rival)
      reportRace(access, rival, writes, /*isShared=*/false, [&] {
        return formatv("global address {0:x} of buffer {1}", at,
                       region - launch.regions.begin())
            .str();
      });
  }
  return region->buffer->data + offset;
}

void Cluster::countMemoryInstruction(bool writes) {
  // RDNA counts stores apart.
  self().copyGroups +=
      launch.chip.isCdna() || (launch.chip.vendor == Vendor::Amd && !writes);
}

std::byte *Cluster::access(uint32_t site, uint64_t address) {
  const Site &instruction = kernel.sites[site];
  // Taking turns also lets a thread spin until another of its cluster writes.
  if (kernel.runsInStep || instruction.isAtomic)
    yield();
  bool writes = instruction.kind == Site::Kind::Store || instruction.isAtomic;
  Observer access = makeAccess(site, running);
  access.isAtomic = instruction.isAtomic;
  std::byte *held = nullptr;
  if (instruction.mayBeShared && isShared(address)) {
    issues.addLane(site, running, address);
    self().isWritingShared |= writes;
    held = touchShared(access, runningRank, address,
                       writes ? Touch::Write : Touch::Read);
  } else if (fibers[running].ownsAddress(address)) {
    return std::bit_cast<std::byte *>(address);
  } else {
    issues.addLane(site, running);
    countMemoryInstruction(writes);
    held = touchGlobal(access, address, instruction.bytes, writes);
  }
  if (instruction.isAtomic)
    watchForSpinning(site, address, held);
  else
    idleAtomics = 0;
  return held;
}

void Cluster::watchForSpinning(uint32_t site, uint64_t address,
                               const std::byte *held) {
  constexpr uint64_t kMaxIdle = 1 << 21;
  std::pair<uint64_t, uint64_t> now{address, 0};
  std::memcpy(&now.second, held,
              std::min<size_t>(kernel.sites[site].bytes, sizeof(now.second)));
  idleAtomics =
      std::exchange(self().lastAtomic, now) == now ? idleAtomics + 1 : 0;
  if (idleAtomics < kMaxIdle)
    return;
  report(HazardKind::Deadlock, site, running, [] {
    return "spins on memory that nothing changes; here a block runs only after "
           "those "
           "before it, and a launch after the last";
  });
  exitThread();
}

std::byte *Cluster::touchEither(const Observer &access, uint64_t address,
                                bool writes) {
  return isShared(address)
             ? touchShared(access, runningRank, address,
                           writes ? Touch::Write : Touch::Read)
             : touchGlobal(access, address, kernel.sites[access.site].bytes,
                           writes);
}

void Cluster::copyAsync(uint32_t site, uint64_t to, uint64_t from,
                        uint32_t fromBytes) {
  uint32_t bytes = kernel.sites[site].bytes;
  if (fromBytes > bytes) {
    report(HazardKind::IllegalInstruction, site, running, [&] {
      return formatv("asks a cp.async of {0} bytes to read {1}", bytes,
                     fromBytes)
          .str();
    });
    fromBytes = bytes;
  }
  issues.addLane(site, running, to);
  ThreadState &thread = self();
  Observer access = makeAccess(site, running);
  PendingCopy copy{site, fromBytes, to, from, thread.copyGroups, {}};
  // A copy that reads nothing may point anywhere.
  if (fromBytes)
    std::memcpy(copy.data.data(), touchGlobal(access, from, fromBytes, false),
                fromBytes);
  touchShared(access, runningRank, to, Touch::BeginCopy);
  thread.copies.push_back(copy);
}

void Cluster::waitForCopies(uint32_t site) {
  // Copies land as late as the rules allow: here, and no sooner.
  ThreadState &thread = self();
  for (; !thread.copies.empty() &&
         uint64_t{thread.copies.front().group} + kernel.sites[site].count <
             thread.copyGroups;
       thread.copies.pop_front()) {
    const PendingCopy &copy = thread.copies.front();
    Observer access = makeAccess(copy.site, running);
    // Looking at the source again is a check, and no traffic.
    issues.addBytes(copy.site, /*isShared=*/false, /*writes=*/false,
                    -int64_t{copy.fromBytes});
    if (copy.fromBytes &&
        std::memcmp(touchGlobal(access, copy.from, copy.fromBytes, false),
                    copy.data.data(), copy.fromBytes) != 0)
      report(HazardKind::UnfinishedAsyncCopy, copy.site, running, [] {
        return "copies from global memory that changes before the copy's wait";
      });
    std::memcpy(touchShared(access, runningRank, copy.to, Touch::EndCopy),
                copy.data.data(), kernel.sites[copy.site].bytes);
  }
}
