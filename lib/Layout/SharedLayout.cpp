//===- SharedLayout.cpp - Where an element lies in shared memory ----------===//

#include "Layout/SharedLayout.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace heddle;

SharedLayout SharedLayout::getPanelled(Coord shape, unsigned minorDim,
                                       int64_t panel, int64_t elementBytes) {
  // Successive lines of 128 bytes move the 16-byte pieces within a panel's row.
  SharedLayout layout{shape, minorDim, {}, panel};
  for (int64_t offset = 1; offset < kPanelRows * panel; offset *= 2)
    layout.swizzle.append(offset * elementBytes / kMaxPanelBytes *
                          kMinPanelBytes / elementBytes);
  return layout;
}

int64_t SharedLayout::getWidestPanel(int64_t extent, int64_t elementBytes,
                                     int64_t maxBytes) {
  int64_t panel = std::min(extent & -extent, maxBytes / elementBytes);
  return panel * elementBytes >= kMinPanelBytes ? panel : 0;
}

Coord SharedLayout::getLinearShape() const {
  Coord core = getCore(shape);
  if (panel)
    core[minorDim] = panel;
  return core;
}

LinearMap SharedLayout::getCoreMap() const {
  Coord core = getLinearShape();
  LinearMap map;
  for (unsigned dim : {1, 0}) {
    int64_t stride = dim == minorDim ? 1 : core[minorDim];
    for (unsigned bit = 0; bit < Coord::kDimBits; ++bit) {
      uint32_t plain = (1 << bit) < core[dim] ? stride << bit : 0;
      map.append(plain ^ swizzle(plain));
    }
  }
  return map;
}

LinearMap SharedLayout::getPositionMap() const {
  Coord core = getLinearShape();
  LinearMap map;
  for (uint32_t offset = 1; offset < core.product(); offset *= 2) {
    // A swizzle moves only lower bits, so each round settles one more.
    uint32_t plain = offset;
    while ((plain ^ swizzle(plain)) != offset)
      plain = offset ^ swizzle(plain);
    map.append(Coord::along(minorDim, plain % core[minorDim]) |
               Coord::along(1 - minorDim, plain / core[minorDim]));
  }
  return map;
}

int64_t SharedLayout::getOffset(Coord position) const {
  Coord core = getLinearShape();
  unsigned outer = panel ? minorDim : 0, inner = 1 - outer;
  int64_t copy = position[outer] / core[outer] * (shape[inner] / core[inner]) +
                 position[inner] / core[inner];
  return pad(copy * core.product() + getCoreMap()(position.pack()));
}

uint64_t SharedLayout::getMatrixDescriptor(unsigned depthDim,
                                           int64_t elementBytes) const {
  // The fields count in 16 bytes. The stride steps over 8 rows, and the leading
  // offset to the next panel; without a swizzle, MN-major swaps the two.
  constexpr int64_t kUnit = 16;
  uint64_t stride = kPanelRows * panel * elementBytes / kUnit;
  uint64_t leading = getPanelStride() * elementBytes / kUnit;
  int64_t span = getSwizzleBytes(elementBytes);
  if (!span && minorDim != depthDim)
    std::swap(leading, stride);
  if (span && minorDim == depthDim)
    leading = 1;
  uint64_t mode = span ? llvm::Log2_64(2 * kMaxPanelBytes / span) : 0;
  return leading << 16 | stride << 32 | mode << 62;
}

bool SharedLayout::isPermutation() const {
  return swizzle.getNumBits() <= 32 &&
         llvm::all_of(llvm::enumerate(swizzle.getBases()), [](auto basis) {
           return basis.value() >> basis.index() == 0;
         });
}
