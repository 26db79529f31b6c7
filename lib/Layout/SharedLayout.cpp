//===- SharedLayout.cpp - Where an element lies in shared memory ----------===//

#include "Layout/SharedLayout.h"

#include "llvm/ADT/STLExtras.h"

using namespace heddle;

LinearMap SharedLayout::getCoreMap() const {
  Coord core = getCore(shape);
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

int64_t SharedLayout::getOffset(Coord position) const {
  Coord core = getCore(shape);
  int64_t copy = position.row / core.row * (shape.col / core.col) +
                 position.col / core.col;
  return copy * core.product() + getCoreMap()(position.pack());
}

bool SharedLayout::isPermutation() const {
  return swizzle.getNumBits() <= 32 &&
         llvm::all_of(llvm::enumerate(swizzle.getBases()), [](auto basis) {
           return basis.value() >> basis.index() == 0;
         });
}
