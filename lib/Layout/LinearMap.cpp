//===- LinearMap.cpp - Maps that are linear over GF(2) --------------------===//

#include "Layout/LinearMap.h"

#include "llvm/ADT/STLExtras.h"

using namespace heddle;

uint32_t LinearMap::operator()(uint32_t input) const {
  uint32_t output = 0;
  for (; input; input &= input - 1)
    if (size_t bit = llvm::countr_zero(input); bit < bases.size())
      output ^= bases[bit];
  return output;
}

LinearMap LinearMap::concat(const LinearMap &high) const {
  LinearMap result = *this;
  llvm::append_range(result.bases, high.bases);
  return result;
}

LinearMap LinearMap::compose(const LinearMap &inner) const {
  LinearMap result;
  for (uint32_t basis : inner.bases)
    result.append((*this)(basis));
  return result;
}

LinearMap LinearMap::maskOutput(uint32_t mask) const {
  LinearMap result;
  for (uint32_t basis : bases)
    result.append(basis & mask);
  return result;
}

unsigned LinearMap::getRank() const {
  llvm::SmallVector<uint32_t, 8> pivots;
  for (uint32_t basis : bases) {
    // XOR makes a value smaller exactly when it clears the pivot's top bit.
    for (uint32_t pivot : pivots)
      basis = std::min(basis, basis ^ pivot);
    if (basis)
      pivots.push_back(basis);
  }
  return pivots.size();
}

uint32_t LinearMap::getOutputMask() const {
  uint32_t mask = 0;
  for (uint32_t basis : bases)
    mask |= basis;
  return mask;
}

uint32_t LinearMap::getIgnoredInputs() const {
  uint32_t mask = 0;
  for (auto [bit, basis] : llvm::enumerate(bases))
    if (!basis)
      mask |= 1U << bit;
  return mask;
}
