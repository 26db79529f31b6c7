//===- TensorMap.cpp - What TMA is told of a tensor -----------------------===//

#include "Simulator/Machine/TensorMap.h"

#include "Simulator/Machine/Arithmetic.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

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
  if (interleave || llvm::any_of(skips, std::identity()))
    return "the simulator models no interleave, and no step but 1";
  if (base % kPieceBytes)
    return "its base is not aligned to 16 bytes";
  for (unsigned dim = 0; dim < rank; ++dim) {
    if (extents[dim] < 1 || extents[dim] > uint64_t{1} << 32)
      return formatv("extent {0} is {1}, not 1 to 2^32", dim, extents[dim]);
    if (box[dim] < 1 || box[dim] > 256)
      return formatv("side {0} of its box is {1}, not 1 to 256", dim, box[dim]);
    if (dim && (pitches[dim - 1] % kPieceBytes || pitches[dim - 1] >> 40))
      return formatv("the pitch of dimension {0} is {1} bytes, not a multiple "
                     "of 16 below 2^40",
                     dim, pitches[dim - 1]);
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

uint64_t TensorMap::getBoxBytes() const {
  uint64_t bytes = elementBytes;
  for (unsigned dim = 0; dim < rank; ++dim)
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
  for (uint64_t row = 0, rows = getBoxBytes() / rowBytes; row < rows; ++row) {
    uint64_t address = base, rest = row;
    bool isInside = true;
    for (unsigned dim = 1; dim < rank; rest /= box[dim++]) {
      // A negative index wraps to a large one.
      uint64_t index = int64_t{coordinates[dim]} + rest % box[dim];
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
