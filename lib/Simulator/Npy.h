//===- Npy.h - NumPy's array files ------------------------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_NPY_H
#define HEDDLE_SIMULATOR_NPY_H

#include "Simulator/Array.h"

namespace heddle::sim {

/// The header of a .npy file, and the bytes after it.
struct NpyFile {
  /// NumPy's letter for the kind of number: b, i, u or f.
  char kind;
  int64_t elementBytes;
  bool isBigEndian, isFortranOrder;
  Shape shape;
  llvm::StringRef data;

  static llvm::Expected<NpyFile> parse(llvm::StringRef contents);

  /// Fills `array`, which must have this shape. Floats that NumPy lacks come as
  /// float32, and integers may be signed or unsigned.
  llvm::Error copyTo(const Array &array) const;
};

void writeNpy(const Array &array, llvm::raw_ostream &os);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_NPY_H
