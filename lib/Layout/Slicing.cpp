//===- Slicing.cpp - A tile in registers, a slice at a time ---------------===//

#include "Layout/Slicing.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"

using namespace heddle;

/// The map from positions in a slice to positions in its tile: each dimension's
/// bits spread out to skip those of `rounds`.
static LinearMap getSpreadMap(const LinearMap &rounds) {
  LinearMap map;
  for (unsigned dim : {1, 0}) {
    uint32_t left = Coord::mask(dim) & ~rounds.getOutputMask();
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

void Slicing::cut(unsigned dim, int64_t least, int64_t maxElements,
                  uint32_t kept) {
  uint32_t spare = tile.registers.getOutputMask() & Coord::mask(dim) &
                   ~(rounds.getOutputMask() | kept) &
                   ~Coord::along(dim, least - 1);
  Coord shape = slice.shape;
  for (; spare && shape.product() > maxElements; shape[dim] /= 2) {
    rounds.append(llvm::bit_floor(spare));
    spare ^= llvm::bit_floor(spare);
  }
  LinearMap spread = getSpreadMap(rounds);
  slice = {shape, squeeze(tile.registers, spread), squeeze(tile.lanes, spread),
           squeeze(tile.warps, spread)};
}

Coord Slicing::getTilePosition(Coord position, int64_t round) const {
  return Coord::unpack(getSpreadMap(rounds)(position.pack()) | rounds(round));
}

int64_t Slicing::getPieceLength(unsigned dim) const {
  int64_t cuts = Coord::unpack(rounds.getOutputMask())[dim];
  return cuts ? cuts & -cuts : tile.shape[dim];
}

RegisterLayout Slicing::join(const RegisterLayout &layout) const {
  LinearMap spread = getSpreadMap(rounds);
  return {tile.shape, spread.compose(layout.registers).concat(rounds),
          spread.compose(layout.lanes), spread.compose(layout.warps)};
}
