//===- RegisterLayout.cpp - Which thread holds which element --------------===//

#include "Layout/RegisterLayout.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <vector>

using namespace heddle;

namespace {
/// Hands out each bit of a core's positions once, lowest first.
class PositionBits {
public:
  explicit PositionBits(Coord shape)
      : unused(Coord{getCore(shape).row - 1, getCore(shape).col - 1}.pack()) {}

  void reserve(uint32_t bits) { unused &= ~bits; }
  unsigned count() const { return llvm::popcount(unused); }

  /// The lowest unused bit along `dim`, or 0.
  uint32_t take(unsigned dim) {
    uint32_t candidates = unused & Coord::mask(dim);
    uint32_t bit = candidates & -candidates;
    reserve(bit);
    return bit;
  }
  uint32_t takePreferring(unsigned dim) {
    uint32_t bit = take(dim);
    return bit ? bit : take(1 - dim);
  }
  void takeRest(unsigned firstDim, LinearMap &into) {
    while (uint32_t bit = takePreferring(firstDim))
      into.append(bit);
  }

private:
  uint32_t unused;
};
} // namespace

RegisterLayout RegisterLayout::getBlocked(Coord shape, unsigned minorDim,
                                          int64_t width, BlockShape block,
                                          int64_t span) {
  RegisterLayout layout{shape};
  PositionBits bits(shape);
  for (int64_t n = 1; n < std::min(width, getCore(shape)[minorDim]); n *= 2)
    layout.registers.append(bits.take(minorDim));
  for (int64_t n = 1; n < block.getNumThreads(); n *= 2)
    (n < block.lanes ? layout.lanes : layout.warps)
        .append(
            bits.takePreferring(n * width < span ? minorDim : 1 - minorDim));
  bits.takeRest(minorDim, layout.registers);
  return layout;
}

RegisterLayout RegisterLayout::getTransposing(Coord shape, unsigned minorDim,
                                              int64_t width, int64_t across,
                                              int64_t span, BlockShape block) {
  RegisterLayout layout{shape};
  PositionBits bits(shape);
  for (auto [dim, run] : {std::pair(minorDim, width), {1 - minorDim, across}})
    for (int64_t n = 1; n < std::min(run, getCore(shape)[dim]); n *= 2)
      layout.registers.append(bits.take(dim));
  for (int64_t n = 1; n < block.lanes; n *= 2)
    layout.lanes.append(
        bits.takePreferring(n * across < span ? 1 - minorDim : minorDim));
  for (int64_t n = 1; n < block.warps; n *= 2)
    layout.warps.append(bits.takePreferring(minorDim));
  bits.takeRest(minorDim, layout.registers);
  return layout;
}

RegisterLayout RegisterLayout::getTiled(const RegisterLayout &fragment,
                                        Coord shape, Coord warpGrid,
                                        std::optional<unsigned> sharedDim) {
  RegisterLayout layout = fragment;
  layout.shape = shape;
  for (unsigned dim : {1, 0}) {
    int64_t warpExtent = getCore(shape)[dim] / warpGrid[dim];
    for (int64_t n = 1; n < warpGrid[dim]; n *= 2)
      layout.warps.append(dim == sharedDim ? 0
                                           : Coord::along(dim, warpExtent * n));
  }
  PositionBits bits(shape);
  bits.reserve(layout.registers.concat(layout.getThreads()).getOutputMask());
  bits.takeRest(1, layout.registers);
  return layout;
}

RegisterLayout RegisterLayout::getOuterProduct(Coord shape, BlockShape block) {
  RegisterLayout layout{shape};
  PositionBits bits(shape);
  unsigned threadBits = llvm::Log2_64(block.getNumThreads());
  unsigned patchBits = bits.count() - std::min(bits.count(), threadBits);
  // Up to four adjacent columns, so that B and C move as vectors.
  for (unsigned i = 0; i < std::min(2U, (patchBits + 1) / 2); ++i)
    if (uint32_t bit = bits.take(1))
      layout.registers.append(bit);
  unsigned laneBits = llvm::Log2_64(block.lanes);
  for (unsigned i = 0; i < threadBits; ++i) {
    bool isColumn = i < (threadBits + 1) / 2;
    (i < laneBits ? layout.lanes : layout.warps)
        .append(bits.takePreferring(isColumn));
  }
  bits.takeRest(1, layout.registers);
  return layout;
}

/// The layout of `shape` with these threads, and the other bits in registers.
static RegisterLayout complete(Coord shape, unsigned firstDim, LinearMap lanes,
                               LinearMap warps) {
  RegisterLayout layout{shape, {}, std::move(lanes), std::move(warps)};
  PositionBits bits(shape);
  bits.reserve(layout.getThreads().getOutputMask());
  bits.takeRest(firstDim, layout.registers);
  return layout;
}

/// `map`, with its positions along `dim` divided by `by` and then multiplied.
static LinearMap scale(const LinearMap &map, unsigned dim, int64_t by,
                       int64_t times = 1) {
  LinearMap scaled;
  for (uint32_t basis : map.getBases()) {
    Coord position = Coord::unpack(basis);
    position[dim] = position[dim] / by * times;
    scaled.append(position.pack());
  }
  return scaled;
}

RegisterLayout RegisterLayout::withWholeDim(unsigned dim, int64_t depth) const {
  uint32_t kept = Coord::mask(1 - dim);
  Coord whole = shape;
  whole[dim] = depth;
  return complete(whole, dim, lanes.maskOutput(kept), warps.maskOutput(kept));
}

RegisterLayout RegisterLayout::getReduced(unsigned dim, int64_t length) const {
  Coord reduced = shape;
  reduced[dim] /= length;
  return complete(reduced, dim, scale(lanes, dim, length),
                  scale(warps, dim, length));
}

RegisterLayout RegisterLayout::getWarpTotals(unsigned dim,
                                             int64_t length) const {
  uint32_t run = getRunMask(dim, length);
  int64_t count = int64_t{1} << llvm::popcount(warps.getOutputMask() & run);
  LinearMap others = scale(warps, dim, length, count), placed;
  int64_t next = 1;
  for (auto [basis, other] : llvm::zip(warps.getBases(), others.getBases()))
    placed.append(basis & run ? Coord::along(dim, std::exchange(next, 2 * next))
                              : other);
  Coord totals = shape;
  totals[dim] = shape[dim] / length * count;
  return complete(totals, dim, scale(lanes, dim, length, count), placed);
}

RegisterLayout RegisterLayout::withWholeRuns(unsigned dim,
                                             int64_t length) const {
  return complete(shape, dim, scale(lanes, dim, length, length),
                  scale(warps, dim, length, length));
}

RegisterLayout RegisterLayout::getTransposed() const {
  auto flip = [](const LinearMap &map) {
    LinearMap flipped;
    for (uint32_t basis : map.getBases())
      flipped.append(
          Coord{Coord::unpack(basis).col, Coord::unpack(basis).row}.pack());
    return flipped;
  };
  return {{shape.col, shape.row}, flip(registers), flip(lanes), flip(warps)};
}

int64_t RegisterLayout::getNumRegisters() const {
  return shape.product() / getCore(shape).product() << registers.getNumBits();
}

Coord RegisterLayout::getPosition(int64_t reg) const {
  Coord core = getCore(shape);
  int64_t copy = reg >> registers.getNumBits();
  int64_t copiesPerRow = shape.col / core.col;
  return Coord::unpack(registers(reg)) +
         Coord{copy / copiesPerRow * core.row, copy % copiesPerRow * core.col};
}

Coord RegisterLayout::getPosition(int64_t reg, int64_t thread) const {
  return getPosition(reg) + Coord::unpack(getThreads()(thread));
}

int64_t RegisterLayout::getRegister(Coord position) const {
  Coord core = getCore(shape);
  int64_t copy = position.row / core.row * (shape.col / core.col) +
                 position.col / core.col;
  int64_t reg = copy << registers.getNumBits();
  for (auto [bit, basis] : llvm::enumerate(registers.getBases()))
    if (position.pack() & basis)
      reg |= int64_t{1} << bit;
  return reg;
}

int64_t RegisterLayout::getRunLength(unsigned dim) const {
  int64_t held = Coord::unpack(registers.getOutputMask())[dim];
  return (held + 1) & ~held;
}

int64_t RegisterLayout::getWarpRun(unsigned dim) const {
  int64_t held = Coord::unpack(registers.concat(lanes).getOutputMask())[dim];
  return (held + 1) & ~held;
}
