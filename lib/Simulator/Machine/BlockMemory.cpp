//===- BlockMemory.cpp - Checking a block's accesses ----------------------===//

#include "Simulator/Machine/Block.h"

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

Access Block::makeAccess(uint32_t site, unsigned thread) const {
  return {static_cast<uint32_t>(index), epoch, site,
          static_cast<uint16_t>(thread), false};
}

std::byte *Block::getScratch(uint32_t bytes) {
  // Sized once for the largest access, since earlier results stay in use.
  if (scratch.empty())
    scratch.resize(std::ranges::max(kernel.sites, {}, &Site::bytes).bytes /
                       sizeof(scratch[0]) +
                   1);
  std::memset(scratch.data(), 0xFF, bytes);
  return reinterpret_cast<std::byte *>(scratch.data());
}

bool Block::checkAlignment(const Access &access, const char *memory,
                           uint64_t address, uint64_t offset) {
  const Site &site = kernel.sites[access.site];
  if ((address & (site.pieceBytes - 1)) == 0)
    return true;
  report(HazardKind::Misaligned, access.site, access.thread, [&] {
    return formatv("accesses {0} bytes at {1} address {2:x}, which is aligned "
                   "to only {3}",
                   site.pieceBytes, memory, offset, address & -address)
        .str();
  });
  return false;
}

void Block::reportRace(const Access &access, const Access &rival, bool writes,
                       const std::string &place) {
  report(HazardKind::Race, access.site, access.thread, [&] {
    const Site &other = kernel.sites[rival.site];
    bool rivalWrites =
        other.kind == Site::Kind::Store ||
        (other.kind == Site::Kind::AsyncCopy && place.starts_with("shared"));
    return formatv("{0} {1}, which {2} {3} at {4} with no barrier between",
                   getVerb(writes), place,
                   describeThread(rival.block, rival.thread),
                   getVerb(rivalWrites), other.location)
        .str();
  });
}

std::byte *Block::touchShared(const Access &access, uint64_t address,
                              Touch touch) {
  uint32_t bytes = kernel.sites[access.site].bytes;
  bool writes = touch != Touch::Read;
  uint64_t variable = address / SharedVariable::kSpacing - 1;
  SharedMemory *memory = variable < shared.size() ? &shared[variable] : nullptr;
  uint64_t offset = memory ? address - memory->address : address;
  uint64_t size = memory ? memory->data.size() : 0;
  if (offset > size || bytes > size - offset) {
    report(HazardKind::OutOfBounds, access.site, access.thread, [&] {
      return formatv("{0} {1} bytes at shared address {2}, outside a variable "
                     "of {3} bytes",
                     getVerb(writes), bytes, static_cast<int64_t>(offset), size)
          .str();
    });
    return getScratch(bytes);
  }
  if (!checkAlignment(access, "shared", address, offset))
    return getScratch(bytes);

  int shift = std::countr_zero(kernel.sharedGranule);
  for (uint64_t at = offset; at < offset + bytes; at += kernel.sharedGranule) {
    Shadow &shadow = memory->shadow[at >> shift];
    uint8_t &isPending = memory->isPending[at >> shift];
    if (touch == Touch::EndCopy) {
      // Only now is the data there, and only for the thread that waited.
      isPending = false;
      shadow.write = access;
    } else if (isPending) {
      report(HazardKind::UnfinishedAsyncCopy, access.site, access.thread, [&] {
        return formatv("{0} shared address {1:x} before {2} has waited for its "
                       "copy there, issued at {3}",
                       getVerb(writes), at,
                       describeThread(index, shadow.write.thread),
                       kernel.sites[shadow.write.site].location)
            .str();
      });
    } else if (!writes && !shadow.write) {
      report(HazardKind::UninitializedShared, access.site, access.thread, [&] {
        return formatv("reads shared address {0:x}, which nothing has written",
                       at)
            .str();
      });
      shadow.addRead(access);
    } else {
      Access rival = writes ? shadow.addWrite(access) : shadow.addRead(access);
      if (rival && !reported.contains({HazardKind::Race, access.site}))
        reportRace(access, rival, writes, formatv("shared address {0:x}", at));
      isPending = touch == Touch::BeginCopy;
    }
  }
  return &memory->data[offset];
}

std::byte *Block::touchGlobal(const Access &access, uint64_t address,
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
  if (!checkAlignment(access, "global", address, offset))
    return getScratch(bytes);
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
    if (rival && !reported.contains({HazardKind::Race, access.site}))
      reportRace(access, rival, writes,
                 formatv("global address {0:x} of buffer {1}", at,
                         region - launch.regions.begin()));
  }
  return region->buffer->data + offset;
}

std::byte *Block::access(uint32_t site, uint64_t address) {
  const Site &instruction = kernel.sites[site];
  bool writes = instruction.kind == Site::Kind::Store;
  if (instruction.mayBeShared && isShared(address)) {
    noteIssue(site, address);
    return touchShared(makeAccess(site, running), address,
                       writes ? Touch::Write : Touch::Read);
  }
  if (threads[running].fiber.ownsAddress(address))
    return std::bit_cast<std::byte *>(address);
  noteIssue(site);
  return touchGlobal(makeAccess(site, running), address, instruction.bytes,
                     writes);
}

void Block::copyAsync(uint32_t site, uint64_t to, uint64_t from,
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
  noteIssue(site, to);
  Thread &thread = threads[running];
  Access access = makeAccess(site, running);
  AsyncCopy copy{site, fromBytes, to, from, thread.committedGroups, {}};
  // A copy that reads nothing may point anywhere.
  if (fromBytes)
    std::memcpy(copy.data.data(), touchGlobal(access, from, fromBytes, false),
                fromBytes);
  touchShared(access, to, Touch::BeginCopy);
  thread.copies.push_back(copy);
}

void Block::commitGroup(uint32_t site) {
  noteIssue(site);
  ++threads[running].committedGroups;
}

void Block::waitForGroups(uint32_t site) {
  noteIssue(site);
  // Copies land as late as the rules allow: here, and no sooner.
  Thread &thread = threads[running];
  for (; !thread.copies.empty() &&
         thread.copies.front().group + kernel.sites[site].count <
             thread.committedGroups;
       thread.copies.pop_front()) {
    const AsyncCopy &copy = thread.copies.front();
    Access access = makeAccess(copy.site, running);
    if (copy.fromBytes &&
        std::memcmp(touchGlobal(access, copy.from, copy.fromBytes, false),
                    copy.data.data(), copy.fromBytes) != 0)
      report(HazardKind::UnfinishedAsyncCopy, copy.site, running, [] {
        return "copies from global memory that changes before the copy's wait";
      });
    std::memcpy(touchShared(access, copy.to, Touch::EndCopy), copy.data.data(),
                kernel.sites[copy.site].bytes);
  }
}
