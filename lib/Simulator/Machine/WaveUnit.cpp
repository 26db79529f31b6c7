//===- WaveUnit.cpp - AMD's wave-wide instructions ------------------------===//

#include "Simulator/Machine/WaveUnit.h"

#include "Simulator/Machine/Elements.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

using namespace heddle::sim;
using Unit = MmaForm::Unit;

static constexpr int kMaxSide = 32, kMaxInputs = 2048;

/// The K of element `e` of the lanes in the `group`th run of M lanes.
static int getDepthIndex(const MmaForm &form, int group, int e, int perLane) {
  if (form.unit == Unit::WmmaOfRdna3)
    return e;
  if (form.unit == Unit::WmmaOfRdna4 && getBytes(form.a) == 2)
    return e / 4 * 8 + group * 4 + e % 4;
  if (form.scaleBytes)
    return e / 16 * (form.k / 2) + group * 16 + e % 16;
  return group * perLane + e;
}

/// The row of element `e` of those lanes' results; a lane has one column.
static int getRow(const MmaForm &form, int group, int e) {
  if (form.unit == Unit::WmmaOfRdna3)
    return 2 * e + group;
  if (form.unit == Unit::WmmaOfRdna4)
    return 8 * group + e;
  if (form.c == Element::F64)
    return 4 * e + group;
  return e / 4 * 8 + 4 * group + e % 4;
}

/// Products are summed as `Sum`, and added to accumulators of `Acc`.
template <typename Sum, typename Acc>
static bool multiply(const MmaForm &form, const LanePointers &registers,
                     auto decode) {
  int side = form.m, groups = (form.unit == Unit::Mfma ? 64 : 32) / side;
  bool repeats = form.unit == Unit::WmmaOfRdna3;
  int perLane = repeats ? form.k : form.k / groups;
  size_t bytes = getBytes(form.a), inputBytes = bytes * perLane;
  std::array<Sum, kMaxInputs> a, b;
  for (int lane = 0; lane < groups * side; ++lane) {
    if (repeats && std::memcmp(registers[lane], registers[lane % side],
                               2 * inputBytes) != 0)
      return false;
    for (int e = 0; e < perLane; ++e) {
      int at =
          getDepthIndex(form, lane / side, e, perLane) * side + lane % side;
      a[at] = decode(form.a, registers[lane] + e * bytes);
      b[at] = decode(form.b, registers[lane] + inputBytes + e * bytes);
    }
  }
  // The words of scales follow C. A lane has those of one block of 32 along K.
  for (int at = 0; form.scaleBytes && !form.ignoresScales && at < form.k * side;
       ++at) {
    const std::byte *words = registers[at / side / 32 * side + at % side] +
                             2 * inputBytes + side / groups * sizeof(Acc);
    auto getScale = [&](int operand) {
      int exponent = loadAs<uint8_t>(words + sizeof(uint32_t) * operand +
                                     (*form.scaleBytes)[operand]);
      return exponent == 255 ? NAN : std::ldexp(1.0, exponent - 127);
    };
    a[at] *= getScale(0);
    b[at] *= getScale(1);
  }

  std::array<std::array<Sum, kMaxSide>, kMaxSide> products;
  for (int row = 0; row < side; ++row) {
    std::array<Sum, kMaxSide> sums{};
    for (int k = 0; k < form.k; ++k)
      for (int first = 0; first < side; first += 16)
        for (int column = first; column < first + 16; ++column)
          sums[column] += a[k * side + row] * b[k * side + column];
    products[row] = sums;
  }
  for (int lane = 0; lane < groups * side; ++lane) {
    for (int e = 0; e < side / groups; ++e) {
      auto sum =
          loadAs<Acc>(registers[lane] + 2 * inputBytes + e * sizeof(Acc));
      Sum product = products[getRow(form, lane / side, e)][lane % side];
      if constexpr (std::is_integral_v<Acc>) {
        int64_t exact = sum + static_cast<int64_t>(product);
        sum = static_cast<Acc>(
            form.saturates ? std::clamp<int64_t>(exact, INT32_MIN, INT32_MAX)
                           : exact);
      } else {
        sum += product;
      }
      std::memcpy(registers[lane] + e * sizeof(Acc), &sum, sizeof(sum));
    }
  }
  return true;
}

/// A lane has B's 8 along K, and of A's only the 4 that its byte of positions
/// places. This spreads those out, for the dense product to take.
static bool spreadSparse(const MmaForm &form, const LanePointers &registers) {
  constexpr size_t kStoredBytes = 8, kDenseBytes = 16;
  size_t restBytes = kDenseBytes + sizeof(float) * form.m * form.m / 64;
  bool ascends = true;
  for (std::byte *lane : registers) {
    auto stored = loadAs<std::array<uint16_t, 4>>(lane);
    unsigned positions =
        loadAs<uint8_t>(lane + kStoredBytes + restBytes + form.selector);
    std::array<uint16_t, 8> dense{};
    for (unsigned e = 0; e < 4; ++e)
      dense[e / 2 * 4 + (positions >> 2 * e & 3)] = stored[e];
    ascends &= (positions & 3) < (positions >> 2 & 3) &&
               (positions >> 4 & 3) < positions >> 6;
    std::memmove(lane + kDenseBytes, lane + kStoredBytes, restBytes);
    std::memcpy(lane, dense.data(), kDenseBytes);
  }
  return ascends;
}

bool heddle::sim::runWaveProduct(const MmaForm &form,
                                 const LanePointers &registers) {
  if (form.selector >= 0 && !spreadSparse(form, registers))
    return false;
  // A float holds any sum of 64 products of bytes exactly.
  auto toFloat = [](Element type, const std::byte *bits) {
    return widen(type, bits);
  };
  if (form.c == Element::S32)
    return multiply<float, int32_t>(form, registers, toFloat);
  // Two scales may cancel where either alone would leave a float's range.
  if (form.scaleBytes)
    return multiply<double, float>(form, registers, toFloat);
  if (form.c == Element::F32)
    return multiply<float, float>(form, registers, toFloat);
  return multiply<double, double>(
      form, registers,
      [](Element, const std::byte *bits) { return loadAs<double>(bits); });
}

void heddle::sim::runTransposedRead(const LanePointers &rows,
                                    const LanePointers &registers,
                                    size_t elementBytes) {
  // Sixteen lanes address a matrix of 16 columns, 8 bytes at a time, and each
  // gets a column.
  size_t height = 8 / elementBytes;
  for (size_t lane = 0; lane < 64; ++lane)
    for (size_t row = 0; row < height; ++row) {
      size_t element = 16 * row + lane % 16;
      std::memcpy(registers[lane] + elementBytes * row,
                  rows[lane / 16 * 16 + element / height] +
                      elementBytes * (element % height),
                  elementBytes);
    }
}

bool heddle::sim::isDppControl(uint32_t control, unsigned lanes) {
  bool spansWave = (control >= 0x130 && control <= 0x13C && control % 4 == 0) ||
                   control == 0x142 || control == 0x143;
  return control <= 0xFF ||
         (control > 0x100 && control < 0x130 && control % 16) ||
         control == 0x140 || control == 0x141 || (spansWave && lanes == 64);
}

/// The lane that a DPP move reads from, if there is one.
static std::optional<int> getDppSource(uint32_t control, int lane) {
  int row = lane & ~15, within = lane % 16,
      distance = static_cast<int>(control % 16);
  auto ifWithin = [](int source, int first, int count) {
    return source >= first && source < first + count ? std::optional(source)
                                                     : std::nullopt;
  };
  if (control <= 0xFF)
    return (lane & ~3) | static_cast<int>(control >> 2 * (lane % 4) & 3);
  switch (control < 0x130 ? control - distance : control) {
  case 0x100: // row_shl
    return ifWithin(lane + distance, row, 16);
  case 0x110: // row_shr
    return ifWithin(lane - distance, row, 16);
  case 0x120: // row_ror
    return row + (within + 16 - distance) % 16;
  case 0x130: // wave_shl
    return ifWithin(lane + 1, 0, 64);
  case 0x134: // wave_rol
    return (lane + 1) % 64;
  case 0x138: // wave_shr
    return ifWithin(lane - 1, 0, 64);
  case 0x13C: // wave_ror
    return (lane + 63) % 64;
  case 0x140: // row_mirror
    return lane ^ 15;
  case 0x141: // row_half_mirror
    return lane ^ 7;
  case 0x142: // row_bcast:15
    return ifWithin(row - 1, 0, 64);
  default: // row_bcast:31
    return ifWithin(lane / 32 * 32 - 1, 0, 64);
  }
}

bool heddle::sim::isSwizzlePattern(uint32_t pattern) {
  return pattern < 0xC000;
}

static unsigned getSwizzleSource(uint32_t pattern, unsigned lane) {
  if (pattern & 0x8000)
    return (lane & ~3U) | (pattern >> 2 * (lane % 4) & 3);
  return (lane & 32) |
         ((((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31);
}

void heddle::sim::runLaneMove(const Site &site, unsigned lanes,
                              const LanePointers &registers, uint64_t active) {
  std::array<std::array<uint64_t, 2>, kMaxLanes> words;
  uint64_t ballot = 0;
  for (unsigned lane = 0; lane < lanes; ++lane) {
    std::memcpy(words[lane].data(), registers[lane], sizeof(words[lane]));
    ballot |= uint64_t{words[lane][0] != 0} << lane;
  }
  for (unsigned lane = 0; lane < lanes; ++lane) {
    uint64_t result = words[std::countr_zero(active)][0];
    if (site.kind == Site::Kind::Ballot) {
      result = ballot;
    } else if (site.kind == Site::Kind::Permute) {
      result = words[words[lane][1] / 4 % lanes][0];
    } else if (site.kind == Site::Kind::Swizzle) {
      result = words[getSwizzleSource(site.count, lane)][0];
    } else if (site.kind == Site::Kind::SwapRows) {
      // The first's odd rows of `count` lanes trade places with the second's
      // even ones.
      const auto &own = words[lane], &other = words[lane ^ site.count];
      result =
          lane & site.count ? other[1] | own[1] << 32 : own[0] | other[0] << 32;
    } else if (site.kind == Site::Kind::Dpp) {
      std::optional<int> source =
          getDppSource(site.count, static_cast<int>(lane));
      bool isEnabled = (site.dpp.rowMask >> lane / 16 &
                        site.dpp.bankMask >> lane / 4 % 4 & 1) != 0;
      result = !isEnabled                        ? words[lane][1]
               : source && active >> *source & 1 ? words[*source][0]
               : site.dpp.readsZero              ? 0
                                                 : words[lane][1];
    }
    std::memcpy(registers[lane], &result, sizeof(result));
  }
}
