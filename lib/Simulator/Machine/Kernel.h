//===- Kernel.h - What the machine is told of a kernel ----------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_MACHINE_KERNEL_H
#define HEDDLE_SIMULATOR_MACHINE_KERNEL_H

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace heddle::sim {

using Dim3 = std::array<uint64_t, 3>;

inline uint64_t getVolume(Dim3 size) { return size[0] * size[1] * size[2]; }

inline Dim3 delinearize(uint64_t index, Dim3 size) {
  return {index % size[0], index / size[0] % size[1],
          index / size[0] / size[1]};
}

inline uint64_t linearize(Dim3 id, Dim3 size) {
  return id[0] + size[0] * (id[1] + size[1] * id[2]);
}

enum class Element : uint8_t {
  F16,
  BF16,
  TF32,
  F32,
  F64,
  S8,
  U8,
  S32,
  S4,
  U4,
  E4M3,
  E5M2,
  E4M3Fnuz,
  E5M2Fnuz
};

/// One form of a matrix instruction.
struct MmaForm {
  int m = 0, k = 0;
  Element a = Element::F16, b = Element::F16, c = Element::F32;
  bool saturates = false;
  // The rest differ only for wgmma.
  int n = 8;
  /// Whether A's M and B's N are contiguous, rather than K.
  std::array<bool, 2> isMnMajor{};
  bool discardsAccumulator = false, negates = false, hasLhsInRegisters = false;
  /// For mma.sp, which lanes of each quad give the metadata, and for smfmac
  /// which
  /// byte has the positions; otherwise -1.
  int selector = -1;
  /// For a scaled MFMA, which byte of A's and of B's word is the scale.
  std::optional<std::array<int, 2>> scaleBytes;
  /// Which of AMD's it is, if it is one; those are square.
  enum class Unit : uint8_t {
    Mfma,
    WmmaOfRdna3,
    WmmaOfRdna4
  } unit = Unit::Mfma;
};

/// One instruction of a kernel that the machine performs or watches.
struct Site {
  /// The comments give the words that Cluster::execute takes, and returns.
  enum class Kind : uint8_t {
    Load,
    Store,
    AsyncCopy,
    AsyncCommit,
    AsyncWait,
    CounterWait,
    // Whole warps meet at these.
    LoadMatrix,
    StoreMatrix,
    Mma,
    WaveProduct,
    TransposedRead,
    FirstLane,     // value, value -> value
    Permute,       // value, 4 * lane -> value
    Swizzle,       // value, value -> value
    SwapRows,      // value, value -> both, as 32 bits each
    Dpp,           // value, old value -> value
    FragmentLoad,  // address, pitch -> fragment
    FragmentStore, // address, pitch, fragment
    FragmentMma,
    // The lanes in a mask meet at these. It is the fourth word.
    Shuffle,     // value, lane or distance, clamp -> value
    Vote,        // predicate -> the lanes in which it holds
    Reduce,      // value -> value
    Elect,       // -> whether elected
    WarpBarrier, //
    // Whole warpgroups meet at these.
    Wgmma,
    RaiseRegisters,
    LowerRegisters,
    // Barriers.
    Barrier,       // id, threads (0 for all)
    BarrierArrive, // id, threads
    ClusterArrive,
    ClusterWait,
    MbarrierInit,       // address, count
    MbarrierInvalidate, // address
    MbarrierArrive,     // address, count, expected bytes -> phase
    MbarrierWait,       // address, parity -> true
    MbarrierTest,       // address, parity -> whether that phase is over
    // The async proxy.
    ProxyFence,
    TensorLoad,  // map, shared address, mbarrier, multicast mask, coordinates
    TensorStore, // map, shared address, coordinates
    BulkCommit,
    BulkWait,
    WgmmaFence,
    WgmmaCommit,
    WgmmaWait,
    Print, // the address of the arguments
    FailAssertion,
    /// Not an instruction: a use of a wgmma's result, by anything else.
    TouchAccumulator,
    /// An instruction that changes only speed.
    Hint
  };
  enum class ShuffleMode : uint8_t { Index, Up, Down, Butterfly };

  Kind kind;
  /// The name under which it is counted. A load or store is named when it runs,
  /// since only then is its memory known.
  std::string name;
  std::string location;
  /// The size of an access, and of the aligned pieces that it is made in.
  uint32_t bytes = 0, pieceBytes = 0;
  /// The groups that a wait leaves pending, the matrices of a matrix copy, a
  /// tensor's rank, a number of registers, a lane move's pattern, or the site
  /// of the wgmma touched.
  uint32_t count = 0;
  bool isTransposed = false;
  /// Whether a load's or a store's address can be one in shared memory.
  bool mayBeShared = false;
  /// Whether a bulk wait covers the reads of shared memory alone.
  bool awaitsReadsOnly = false;
  bool isMulticast = false;
  bool isAtomic = false;
  /// What a Print formats, or the place and message of a failed assertion.
  std::string text, message;
  /// WMMA's matrix, as it lies in memory: `lines` runs of `length` elements. It
  /// is column-major if `isTransposed`; each lane holds `count` elements.
  struct {
    uint32_t lines = 0, length = 0, elementBytes = 0;
  } fragment;
  enum class Reduction : uint8_t {
    Add,
    And,
    Or,
    Xor,
    Min,
    Max,
    UnsignedMin,
    UnsignedMax
  } reduction = Reduction::Add;
  /// Whether a load or a store goes through one of AMD's raw buffers.
  bool isBuffer = false;
  /// Whether a barrier or a wait lets the thread's writes to LDS finish first.
  bool coversShared = true;
  struct {
    uint32_t rowMask = 0, bankMask = 0;
    bool readsZero = false;
  } dpp;
  ShuffleMode shuffle = ShuffleMode::Index;
  MmaForm mma;
};

struct SharedVariable {
  /// 0 for dynamic shared memory, whose size the launch gives.
  uint64_t bytes;
  /// Where it would lie among the others; no more aligned than it asked to be.
  uint64_t offset;

  /// Kernels see each variable far from the others, so that an overrun hits
  /// none. The low bits, which a wgmma descriptor keeps, are its offset.
  static constexpr uint64_t kSpacing = 1 << 24;
  static constexpr uint64_t kMaxCount = 100;
  uint64_t getAddress(uint64_t index) const {
    return (index + 1) * kSpacing + kSpacing / 2 + offset;
  }
  /// An address in another block has one more than its rank from this bit up.
  static constexpr unsigned kRankShift = 32;
};

struct Kernel {
  std::string name, location;
  /// The program of one thread. Each argument takes one 64-bit word; that of a
  /// tensor map is its address.
  void (*entry)(const uint64_t *arguments) = nullptr;
  std::vector<Site> sites;
  std::vector<SharedVariable> shared;

  struct Argument {
    enum class Kind : uint8_t { Scalar, Pointer, TensorMap } kind;
    /// How many of its word's low bytes it takes.
    uint32_t bytes;
    /// Whether the kernel may write the memory that it leads to.
    bool isWritten;
  };
  std::vector<Argument> arguments;

  /// The module's variables in global memory that it uses.
  struct Global {
    std::string symbol;
    uint64_t bytes;
    bool isWritten;
    void *address = nullptr;
  };
  std::vector<Global> globals;
  /// Whether the order of its blocks shows, as with atomics.
  bool runsInOrder = false;
  /// Whether its threads take turns at each access, much as on a card. What a
  /// racy kernel then prints is what its author is likely to have seen.
  bool runsInStep = false;
  /// The largest units in which each memory's accesses can be tracked exactly.
  uint32_t sharedGranule = 16, globalGranule = 16;
  /// Whether anything but a barrier of the whole block orders its threads.
  bool hasPartialOrder = false;
  /// The only block size that the kernel was compiled for; 0 if any will do.
  uint64_t requiredThreads = 0;
  /// Each thread's registers at the start; 0 if that is up to the assembler.
  uint32_t entryRegisters = 0;
  /// The cluster that it was compiled for; zeros if the launch decides.
  Dim3 requiredCluster{};
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_KERNEL_H
