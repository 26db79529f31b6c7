//===- TensorMap.h - What TMA is told of a tensor ---------------*- C++ -*-===//
//
// Written from cuda.h and the PTX ISA, and not from the compiler's layouts.
//
//===----------------------------------------------------------------------===//

#ifndef HEDDLE_SIMULATOR_MACHINE_TENSORMAP_H
#define HEDDLE_SIMULATOR_MACHINE_TENSORMAP_H

#include "Simulator/Machine/Code.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <array>
#include <cstdint>
#include <span>
#include <string>

namespace heddle::sim {

/// The 128 bytes of a tiled or an im2col map without interleave. The real
/// encoding is not public. Dimensions are listed fastest first.
struct alignas(64) TensorMap {
  static constexpr unsigned kMaxRank = 5;
  static constexpr uint32_t kMagic = 0x50414D54;
  enum class Type : uint8_t { Unsigned, Signed, Float, BrainFloat };

  /// Tells a parameter that is a map from other bytes. A map that a kernel
  /// makes starts as zeros, and so has none.
  uint32_t magic = kMagic;
  Type type = Type::Unsigned;
  uint8_t fillsWithNan = 0, interleave = 0, isIm2col = 0;
  /// These keep bit 85 clear, as the launcher does on Blackwell.
  uint32_t rank = 0, elementBytes = 0;
  uint64_t base = 0;
  std::array<uint64_t, kMaxRank> extents{};
  /// In bytes, from dimension 1 on.
  std::array<uint64_t, kMaxRank - 1> pitches{};
  /// For im2col: channels, pixels, and then each side's two corners.
  std::array<uint32_t, kMaxRank> box{};
  /// The span of the swizzle, or 0.
  uint32_t swizzleBytes = 0;
  uint16_t promotionBytes = 0;
  /// One less than the step along each dimension.
  std::array<uint8_t, kMaxRank> skips{};

  /// The rule of cuTensorMapEncodeTiled that this breaks; empty if none.
  std::string check() const;
  /// Makes it an im2col map. The lists are cuTensorMapEncodeIm2col's.
  void setWindow(const int *lower, const int *upper, const unsigned *steps);
  /// Where an im2col map's pixels start along dimension `dim`, and end.
  std::pair<int64_t, int64_t> getWindow(unsigned dim) const;
  uint64_t getBoxBytes() const;
  /// What the reduction `ofIntegers` is for this map's elements.
  std::pair<Function, Mode> getReduction(Function ofIntegers) const;

  /// Visits the box at `coordinates` in pieces of 16 bytes, with each one's
  /// offset before the swizzle, its global address, and how many of its bytes
  /// are inside the tensor. Coordinate 0 must be a multiple of 16 bytes. For
  /// im2col, the taps' offsets follow the coordinates.
  void forEachPiece(
      std::span<const int32_t> coordinates,
      llvm::function_ref<void(uint32_t, uint64_t, uint32_t)> visit) const;
};
static_assert(sizeof(TensorMap) == 128);

/// Where a swizzle of `spanBytes`, which may be 0, moves a shared address.
inline uint64_t applySwizzle(uint64_t address, uint32_t spanBytes) {
  return spanBytes ? address ^ (address >> 7 & (spanBytes / 16 - 1)) << 4
                   : address;
}

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_TENSORMAP_H
