//===- Kernel.h - What the machine is told of a kernel ----------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_MACHINE_KERNEL_H
#define HEDDLE_SIMULATOR_MACHINE_KERNEL_H

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace heddle::sim {

enum class Element : uint8_t { F16, BF16, TF32, F32, F64, S8, U8, S32 };

/// One form of mma.sync; N is always 8.
struct MmaForm {
  int m = 0, k = 0;
  Element a = Element::F16, b = Element::F16, c = Element::F32;
  bool saturates = false;
};

/// One instruction of a kernel that the machine performs or watches.
struct Site {
  enum class Kind : uint8_t {
    Load,
    Store,
    AsyncCopy,
    AsyncCommit,
    AsyncWait,
    Barrier,
    LoadMatrix,
    Mma
  };
  Kind kind;
  /// The name under which it is counted. A load or store is named when it runs,
  /// since only then is its memory known.
  std::string name;
  std::string location;
  /// The size of an access, and of the aligned pieces that it is made in.
  uint32_t bytes = 0, pieceBytes = 0;
  /// The groups that a wait leaves pending, or the matrices that a load reads.
  uint32_t count = 0;
  bool isTransposed = false;
  /// Whether a load's or a store's address can be one in shared memory.
  bool mayBeShared = false;
  MmaForm mma;
};

struct SharedVariable {
  /// 0 for dynamic shared memory, whose size the launch gives.
  uint64_t bytes;
  uint64_t alignment;

  /// Kernels see each variable at an address of its own, far from the others so
  /// that an overrun hits none, and no more aligned than it asked to be.
  static constexpr uint64_t kSpacing = 1 << 24;
  static constexpr uint64_t kMaxCount = 100;
  uint64_t getAddress(uint64_t index) const {
    return (index + 1) * kSpacing + kSpacing / 2 + alignment;
  }
};

struct Kernel {
  std::string name, location;
  /// The program of one thread. Each argument takes one 64-bit word.
  void (*entry)(const uint64_t *arguments) = nullptr;
  std::vector<Site> sites;
  std::vector<SharedVariable> shared;

  enum class Argument : uint8_t { Scalar, ReadOnlyPointer, Pointer };
  std::vector<Argument> arguments;
  /// How many of its word's low bytes each argument takes.
  std::vector<uint32_t> argumentBytes;

  /// The largest units in which each memory's accesses can be tracked exactly.
  uint32_t sharedGranule = 16, globalGranule = 16;
  /// The only block size that the kernel was compiled for; 0 if any will do.
  uint64_t requiredThreads = 0;
};

using Dim3 = std::array<uint64_t, 3>;

inline uint64_t getVolume(Dim3 size) { return size[0] * size[1] * size[2]; }
inline Dim3 delinearize(uint64_t index, Dim3 size) {
  return {index % size[0], index / size[0] % size[1],
          index / size[0] / size[1]};
}

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_KERNEL_H
