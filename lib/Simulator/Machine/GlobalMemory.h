//===- GlobalMemory.h - The buffers that programs run on --------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_MACHINE_GLOBALMEMORY_H
#define HEDDLE_SIMULATOR_MACHINE_GLOBALMEMORY_H

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <stdexcept>

namespace heddle::sim {

/// Zeroed pages that cost nothing until touched, between inaccessible ones.
class Pages {
public:
  explicit Pages(uint64_t bytes, uint64_t guardBytes = 0);
  ~Pages();
  Pages(const Pages &) = delete;
  Pages &operator=(const Pages &) = delete;

  template <typename T = std::byte>
  T *get() const {
    return static_cast<T *>(data);
  }

private:
  void *mapping, *data;
  uint64_t mappedBytes;
};

struct Buffer {
  std::byte *data;
  uint64_t bytes;
  /// It tells this from any other of its GlobalMemory, at whatever address. It
  /// is 0 for all memory that is someone else's.
  uint64_t number = 0;
  /// Null if the memory is someone else's.
  std::unique_ptr<Pages> pages;
  /// After a sampled launch, a nonzero byte for each one that a kernel wrote.
  std::unique_ptr<Pages> written;
  /// The marks there: by any cluster but the first, and by that.
  static constexpr int kWritten = 1, kWrittenByFirst = 2;
};

/// Memory that both host code and kernels can reach.
class GlobalMemory {
public:
  static constexpr uint64_t kMaxBytes = uint64_t{16} << 30;

  /// Every bit starts out set, which is a NaN in most float formats. Returns
  /// null if the buffers would exceed kMaxBytes together, or the machine's
  /// memory.
  std::byte *allocate(uint64_t bytes);
  void release(void *data);
  /// Lets kernels reach memory that lives elsewhere, such as a constant.
  void adopt(void *data, uint64_t bytes);

  /// The buffer that `address` lies in, or just past the end of.
  Buffer *find(uint64_t address);

private:
  std::map<uint64_t, Buffer> buffers;
  uint64_t totalBytes = 0, allocations = 0;
};

/// What the machine throws where it cannot go on.
struct RunError : std::runtime_error {
  using runtime_error::runtime_error;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_GLOBALMEMORY_H
