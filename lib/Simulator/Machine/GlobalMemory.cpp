//===- GlobalMemory.cpp - The buffers that programs run on ----------------===//

#include "Simulator/Machine/GlobalMemory.h"

#include <cstring>
#include <sys/mman.h>

using namespace heddle::sim;

Pages::Pages(uint64_t bytes, uint64_t guardBytes)
    : mappedBytes(bytes + 1 + 2 * guardBytes) {
  mapping = mmap(nullptr, mappedBytes, PROT_NONE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  data = static_cast<std::byte *>(mapping) + guardBytes;
  if (mapping == MAP_FAILED ||
      mprotect(data, bytes + 1, PROT_READ | PROT_WRITE))
    throw RunError("the simulator ran out of memory");
}

Pages::~Pages() { munmap(mapping, mappedBytes); }

std::byte *GlobalMemory::allocate(uint64_t bytes) {
  // Wide gaps keep a stray index from landing in another buffer.
  constexpr uint64_t kGuardBytes = uint64_t{64} << 20;
  if (bytes > kMaxBytes - totalBytes)
    return nullptr;
  std::unique_ptr<Pages> pages;
  try {
    pages = std::make_unique<Pages>(bytes, kGuardBytes);
  } catch (const RunError &) {
    return nullptr;
  }
  totalBytes += bytes;
  std::byte *data = pages->get();
  std::memset(data, 0xFF, bytes);
  buffers[reinterpret_cast<uint64_t>(data)] = {data, bytes, ++allocations,
                                               std::move(pages)};
  return data;
}

void GlobalMemory::release(void *data) {
  auto found = buffers.find(reinterpret_cast<uint64_t>(data));
  if (found == buffers.end() || !found->second.pages)
    throw RunError("the program frees memory that it has not allocated");
  totalBytes -= found->second.bytes;
  buffers.erase(found);
}

void GlobalMemory::adopt(void *data, uint64_t bytes) {
  buffers.try_emplace(reinterpret_cast<uint64_t>(data),
                      Buffer{static_cast<std::byte *>(data), bytes});
}

Buffer *GlobalMemory::find(uint64_t address) {
  auto after = buffers.upper_bound(address);
  if (after == buffers.begin())
    return nullptr;
  auto &[start, buffer] = *std::prev(after);
  return address - start <= buffer.bytes ? &buffer : nullptr;
}
