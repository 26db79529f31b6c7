//===- TensorMap.cpp - What TMA is told of a tensor -----------------------===//

#include "Simulator/Machine/TensorMap.h"

#include "Simulator/Machine/Arithmetic.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

using namespace heddle::sim;
using llvm::formatv;

static constexpr uint32_t kPieceBytes = 16;

std::string TensorMap::check() const {
  if (rank < 1 || rank > kMaxRank)
    return formatv("its rank is {0}, not 1 to {1}", rank, kMaxRank);
  if (!llvm::is_contained({1U, 2U, 4U, 8U}, elementBytes))
    return formatv("no element type has {0} bytes", elementBytes);
  if (!llvm::is_contained({0U, 32U, 64U, 128U}, swizzleBytes))
    return formatv("no swizzle spans {0} bytes", swizzleBytes);
  if (!llvm::is_contained({0, 64, 128, 256}, promotionBytes))
    return formatv("there is no L2 promotion of {0} bytes", promotionBytes);
  if (interleave || skips[0] ||
      (!isIm2col && llvm::any_of(skips, std::identity())))
    return "the simulator models no interleave, and steps only between pixels";
  if (base % kPieceBytes)
    return "its base is not aligned to 16 bytes";
  for (unsigned dim = 0; dim < rank; ++dim) {
    if (extents[dim] < 1 || extents[dim] > uint64_t{1} << 32)
      return formatv("extent {0} is {1}, not 1 to 2^32", dim, extents[dim]);
    if ((!isIm2col || !dim) && (box[dim] < 1 || box[dim] > 256))
      return formatv("side {0} of its box is {1}, not 1 to 256", dim, box[dim]);
    if (dim && (pitches[dim - 1] % kPieceBytes || pitches[dim - 1] >> 40))
      return formatv("the pitch of dimension {0} is {1} bytes, not a multiple "
                     "of 16 below 2^40",
                     dim, pitches[dim - 1]);
  }
  if (isIm2col && (rank < 3 || box[1] < 1 || box[1] > 1024))
    return "an im2col map has 3 to 5 dimensions, and 1 to 1024 pixels";
  for (unsigned dim = 1; isIm2col && dim + 1 < rank; ++dim) {
    auto [first, end] = getWindow(dim);
    unsigned bits = std::array{16, 8, 5}[rank - 3];
    if (!llvm::isIntN(bits, first) ||
        !llvm::isIntN(bits, end - static_cast<int64_t>(extents[dim])) ||
        first >= end || skips[dim] >= 8)
      return formatv("the window of dimension {0} is empty, has a corner of "
                     "over {1} bits, or has no step from 1 to 8",
                     dim, bits);
  }
  uint32_t rowBytes = box[0] * elementBytes;
  if (rowBytes % kPieceBytes)
    return formatv("its box has rows of {0} bytes, not a multiple of 16",
                   rowBytes);
  if (swizzleBytes && rowBytes > swizzleBytes)
    return formatv("its box has rows of {0} bytes, more than its swizzle's {1}",
                   rowBytes, swizzleBytes);
  return "";
}

void TensorMap::setWindow(const int *lower, const int *upper,
                          const unsigned *steps) {
  auto cut = [](int corner) {
    return static_cast<uint16_t>(std::clamp(corner, INT16_MIN, INT16_MAX));
  };
  isIm2col = true;
  for (unsigned side = 0; side + 2 < rank; ++side)
    box[side + 2] = cut(lower[side]) | uint32_t{cut(upper[side])} << 16;
  for (unsigned dim = 0; dim < rank; ++dim)
    skips[dim] = std::min<unsigned>(steps[dim] - 1, UINT8_MAX);
}

std::pair<int64_t, int64_t> TensorMap::getWindow(unsigned dim) const {
  return {static_cast<int16_t>(box[dim + 1]),
          static_cast<int64_t>(extents[dim]) +
              static_cast<int16_t>(box[dim + 1] >> 16)};
}

uint64_t TensorMap::getBoxBytes() const {
  uint64_t bytes = elementBytes;
  for (unsigned dim = 0; dim < (isIm2col ? 2 : rank); ++dim)
    bytes *= box[dim];
  return bytes;
}

std::pair<Function, Mode> TensorMap::getReduction(Function ofIntegers) const {
  Element element = type == Type::BrainFloat ? Element::BF16
                    : elementBytes == 2      ? Element::F16
                    : elementBytes == 4      ? Element::F32
                                             : Element::F64;
  Mode mode{static_cast<uint8_t>(8 * elementBytes), type == Type::Signed,
            element, element};
  return {type < Type::Float          ? ofIntegers
          : ofIntegers == fn::add     ? fn::addReal
          : ofIntegers == fn::minimum ? fn::minimumReal
                                      : fn::maximumReal,
          mode};
}

void TensorMap::forEachPiece(
    std::span<const int32_t> coordinates,
    llvm::function_ref<void(uint32_t, uint64_t, uint32_t)> visit) const {
  uint32_t rowBytes = box[0] * elementBytes;
  auto tensorRowBytes = static_cast<int64_t>(extents[0] * elementBytes);
  llvm::SmallVector<int64_t, kMaxRank> place(coordinates.begin(),
                                             coordinates.begin() + rank);
  // Each dimension counts on from the last row's, and carries into the next.
  auto advance = [&] {
    for (unsigned dim = 1; dim < rank; ++dim) {
      auto [first, end] =
          isIm2col && dim + 1 < rank
              ? getWindow(dim)
              : std::pair<int64_t, int64_t>(
                    coordinates[dim], int64_t{coordinates[dim]} + box[dim]);
      place[dim] += skips[dim] + 1;
      if (dim + 1 == rank || place[dim] < end)
        return;
      place[dim] = first;
    }
  };
  for (uint64_t row = 0, rows = getBoxBytes() / rowBytes; row < rows;
       ++row, advance()) {
    uint64_t address = base;
    bool isInside = true;
    for (unsigned dim = 1; dim < rank; ++dim) {
      // A negative index wraps to a large one.
      uint64_t index =
          place[dim] +
          (isIm2col && dim + 1 < rank ? coordinates[rank + dim - 1] : 0);
      isInside &= index < extents[dim];
      address += index * pitches[dim - 1];
    }
    for (uint32_t at = 0; at < rowBytes; at += kPieceBytes) {
      int64_t first = int64_t{coordinates[0]} * elementBytes + at;
      visit(row * std::max(rowBytes, swizzleBytes) + at, address + first,
            isInside && first >= 0
                ? std::clamp<int64_t>(tensorRowBytes - first, 0, kPieceBytes)
                : 0);
    }
  }
}
