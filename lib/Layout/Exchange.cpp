//===- Exchange.cpp - Changing a layout through shared memory -------------===//

#include "Layout/Exchange.h"

#include "llvm/ADT/bit.h"

using namespace heddle;

/// The map from positions in a slice to positions in its tile: each dimension's
/// bits spread out to skip `removed`.
static LinearMap getSpreadMap(uint32_t removed) {
  LinearMap map;
  for (unsigned dim : {1, 0}) {
    uint32_t left = Coord::mask(dim) & ~removed;
    for (unsigned bit = 0; bit < Coord::kDimBits; ++bit) {
      map.append(left & -left);
      left &= left - 1;
    }
  }
  return map;
}

/// The inverse of `spread` on `map`'s outputs. Bases that it skips are dropped.
static LinearMap squeeze(const LinearMap &map, const LinearMap &spread) {
  LinearMap result;
  llvm::ArrayRef<uint32_t> images = spread.getBases();
  for (uint32_t basis : map.getBases()) {
    const uint32_t *found = llvm::find(images, basis);
    if (!basis)
      result.append(0);
    else if (found != images.end())
      result.append(1U << (found - images.begin()));
  }
  return result;
}

Exchange::Exchange(const RegisterLayout &source, unsigned minorDim,
                   int64_t width, int64_t elementBytes, int64_t maxBytes) {
  // Cut across the major dimension first, which keeps rows whole.
  Coord slice = source.shape;
  uint32_t spare =
      source.registers.getOutputMask() & ~Coord::along(minorDim, width - 1);
  for (unsigned dim : {1 - minorDim, minorDim}) {
    while (slice.product() * elementBytes > maxBytes &&
           (spare & Coord::mask(dim))) {
      uint32_t bit = llvm::bit_floor(spare & Coord::mask(dim));
      spare ^= bit;
      rounds.append(bit);
      slice[dim] /= 2;
    }
  }

  LinearMap spread = getSpreadMap(rounds.getOutputMask());
  written = {slice, squeeze(source.registers, spread),
             squeeze(source.lanes, spread), squeeze(source.warps, spread)};
  read = RegisterLayout::getBlocked(
      slice, minorDim, width,
      {1 << source.lanes.getNumBits(), 1 << source.warps.getNumBits()});
  scratch = chooseSwizzle({slice, minorDim}, {{written}, {read}}, elementBytes);
  result = {source.shape, spread.compose(read.registers).concat(rounds),
            spread.compose(read.lanes), spread.compose(read.warps)};
}

Coord Exchange::getTilePosition(Coord position, int64_t round) const {
  LinearMap spread = getSpreadMap(rounds.getOutputMask());
  return Coord::unpack(spread(position.pack()) | rounds(round));
}
