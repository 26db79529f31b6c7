//===- Values.h - An array outside simulated memory -------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_VERIFY_VALUES_H
#define HEDDLE_SIMULATOR_VERIFY_VALUES_H

#include "Simulator/Host/Array.h"

namespace heddle::sim {

/// A dense, row-major copy of an argument or a result.
struct Values {
  /// Fills it with zeros.
  Values(mlir::Type element, llvm::ArrayRef<int64_t> shape);
  explicit Values(const Array &array);
  void copyTo(const Array &array) const;

  int64_t size() const { return std::ssize(bytes) / width; }
  /// The significant bits of a float; 0 for an integer.
  int getPrecision() const;
  /// An element's bits, zero-extended.
  uint64_t getBits(int64_t index) const;
  void setBits(int64_t index, uint64_t bits);
  /// Integers count as signed, but for i1.
  std::vector<double> toDoubles() const;
  /// The elements at these row-major positions, as a list.
  Values select(llvm::ArrayRef<int64_t> positions) const;

  mlir::Type element;
  Shape shape;
  /// The bytes of an element.
  int64_t width;
  std::vector<std::byte> bytes;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_VERIFY_VALUES_H
