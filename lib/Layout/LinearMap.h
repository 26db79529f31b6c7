//===- LinearMap.h - Maps that are linear over GF(2) ------------*- C++ -*-===//

#ifndef HEDDLE_LAYOUT_LINEARMAP_H
#define HEDDLE_LAYOUT_LINEARMAP_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>

namespace heddle {

/// A map between bit vectors with f(x ^ y) == f(x) ^ f(y). It is given by its
/// bases, the images of 1, 2, 4, ...: with bases {1, 2, 5}, f(6) = 2 ^ 5 = 7.
/// Input bits past the last basis are ignored.
class LinearMap {
public:
  LinearMap() = default;
  LinearMap(std::initializer_list<uint32_t> bases) : bases(bases) {}
  explicit LinearMap(llvm::ArrayRef<uint32_t> bases) : bases(bases) {}

  uint32_t operator()(uint32_t input) const;
  bool operator==(const LinearMap &) const = default;

  llvm::ArrayRef<uint32_t> getBases() const { return bases; }
  unsigned getNumBits() const { return bases.size(); }
  void append(uint32_t basis) { bases.push_back(basis); }

  /// The map whose low input bits are ours and whose high ones are `high`'s.
  LinearMap concat(const LinearMap &high) const;
  /// The map x -> (*this)(inner(x)).
  LinearMap compose(const LinearMap &inner) const;
  /// The map x -> (*this)(x) & mask.
  LinearMap maskOutput(uint32_t mask) const;

  /// The base-2 logarithm of the number of distinct outputs.
  unsigned getRank() const;
  /// The output bits that some input sets.
  uint32_t getOutputMask() const;
  /// The input bits that change nothing.
  uint32_t getIgnoredInputs() const;

private:
  llvm::SmallVector<uint32_t, 8> bases;
};

} // namespace heddle

#endif // HEDDLE_LAYOUT_LINEARMAP_H
