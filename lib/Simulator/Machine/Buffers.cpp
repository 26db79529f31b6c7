//===- Buffers.cpp - AMD's raw buffers ------------------------------------===//
//
// A buffer's descriptor becomes a word that pointer arithmetic can move: its
// number above, and a 32-bit offset below, with room between for carries.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Machine/Cluster.h"

#include <cstring>

using namespace heddle::sim;

static constexpr unsigned kNumberShift = 40;

uint64_t Cluster::makeBuffer(uint64_t base, uint64_t bytes) {
  // The threads of a block make the same few, one after another.
  auto [entry, isNew] = bufferNumbers.try_emplace(
      {base, static_cast<uint32_t>(bytes)}, rawBuffers.size());
  if (isNew)
    rawBuffers.push_back(entry->first);
  return (2 * entry->second + 1) << (kNumberShift - 1);
}

std::pair<uint64_t, uint32_t>
Cluster::resolveBuffer(uint32_t site, uint64_t pointer, uint32_t bytes) {
  if (pointer >> kNumberShift >= rawBuffers.size()) {
    reportIllegal(site, "uses a buffer that has no descriptor");
    return {0, 0};
  }
  auto [base, range] = rawBuffers[pointer >> kNumberShift];
  auto offset = static_cast<uint32_t>(pointer);
  // The range is checked a word at a time.
  uint32_t inside = std::min(bytes, range - std::min(range, offset));
  return {base + offset, inside - inside % std::min(bytes, 4U)};
}

std::byte *Cluster::accessBuffer(uint32_t site, uint64_t pointer,
                                 uint32_t uncheckedOffset) {
  const Site &instruction = kernel.sites[site];
  bool writes = instruction.kind == Site::Kind::Store;
  auto [address, inside] = resolveBuffer(site, pointer, instruction.bytes);
  issues.addLane(site, running);
  countMemoryInstruction(writes);
  if (writes && inside && inside < instruction.bytes)
    reportIllegal(site, "stores partly past the end of a buffer, which the "
                        "simulator does not model");
  std::byte *data = inside
                        ? touchGlobal(makeAccess(site, running),
                                      address + uncheckedOffset, inside, writes)
                        : nullptr;
  if (inside == instruction.bytes)
    return data;
  // What is out of range reads as zero, and is not written.
  std::byte *padded = getScratch(0);
  if (data)
    std::memmove(padded, data, inside);
  std::memset(padded + inside, 0, instruction.bytes - inside);
  return padded;
}

void Cluster::loadToShared(uint32_t site, uint64_t to, uint64_t from,
                           bool isBuffer) {
  uint32_t bytes = kernel.sites[site].bytes;
  auto [address, inside] =
      isBuffer ? resolveBuffer(site, from, bytes) : std::pair(from, bytes);
  copyAsync(site, to + running % launch.lanesPerWarp * bytes, address, inside);
  countMemoryInstruction(/*writes=*/false);
}
