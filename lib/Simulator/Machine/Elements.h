//===- Elements.h - The bits of matrix elements -----------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_MACHINE_ELEMENTS_H
#define HEDDLE_SIMULATOR_MACHINE_ELEMENTS_H

#include "Simulator/Machine/Kernel.h"
#include "llvm/ADT/APFloat.h"

#include <bit>

namespace heddle::sim {

inline int getBytes(Element type) {
  using enum Element;
  return type == F64                                  ? 8
         : type == TF32 || type == F32 || type == S32 ? 4
         : type == F16 || type == BF16                ? 2
                                                      : 1;
}

inline float widenHalf(uint16_t half) {
  // Scaling moves the exponent's bias, and normalises subnormals too.
  uint32_t magnitude = (half & 0x7FFFU) << 13;
  auto bits =
      std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) * 0x1p112F);
  bits |= magnitude >= 0x7C00U << 13 ? 0x7F800000U : 0;
  return std::bit_cast<float>(bits | (half & 0x8000U) << 16);
}

inline uint16_t narrowToHalf(float value) {
  llvm::APFloat number(value);
  bool inexact = false;
  number.convert(llvm::APFloat::IEEEhalf(),
                 llvm::RoundingMode::NearestTiesToEven, &inexact);
  return number.bitcastToAPInt().getZExtValue();
}

inline float widenBrain(uint16_t bits) {
  return std::bit_cast<float>(uint32_t{bits} << 16);
}

inline float cutToTf32(uint32_t bits) {
  return std::bit_cast<float>(bits & ~0x1FFFU);
}

/// The value of an element of one byte.
inline float widenByte(Element type, uint8_t bits) {
  switch (type) {
  case Element::S8:
    return static_cast<int8_t>(bits);
  case Element::E5M2:
    return widenHalf(bits << 8);
  case Element::E4M3:
    // As a half, with a bias that is 8 more. Only all ones is a NaN.
    return (bits & 0x7F) == 0x7F
               ? widenHalf(0x7E00)
               : widenHalf((bits & 0x80) << 8 | (bits & 0x7F) << 7) * 0x1p8F;
  default:
    return bits;
  }
}

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_ELEMENTS_H
