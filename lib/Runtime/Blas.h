//===- Blas.h - cuBLAS or rocBLAS, loaded at run time -----------*- C++ -*-===//

#ifndef HEDDLE_RUNTIME_BLAS_H
#define HEDDLE_RUNTIME_BLAS_H

#include "Runtime/Manifest.h"

#include "Runtime/Driver.h"
#include <mutex>
#include <span>

namespace heddle::runtime {

/// What the two libraries call the same things. The types are in the order of
/// GemmSpec::Types.
struct BlasNumbers {
  int plain, transposed;
  std::array<int, 4> types;
  /// The sums of the first three types, and of f64.
  std::array<int, 2> sums;
  int algorithm;
};

constexpr BlasNumbers kCublas = {0, 1, {2, 14, 0, 1}, {68, 70}, -1};
constexpr BlasNumbers kRocblas = {
    111, 112, {150, 168, 151, 152}, {151, 152}, 0};

using CublasGemm = int(void *, int, int, int, int, int, const void *,
                       const void *, int, int, const void *, int, int,
                       const void *, void *, int, int, int, int);
/// It writes to a D, which may be C.
using RocblasGemm = int(void *, int, int, int, int, int, const void *,
                        const void *, int, int, const void *, int, int,
                        const void *, const void *, int, int, void *, int, int,
                        int, int, int32_t, uint32_t);

/// A handle of the vendor's BLAS on the current device.
class Blas {
public:
  explicit Blas(bool isCuda);

  /// Queues the product. `buffers` has the addresses of those of A, B and C.
  void multiply(const GemmSpec &spec, std::span<const HeddleTensor> arguments,
                std::array<uintptr_t, 3> buffers, void *stream) const;

private:
  void check(const char *what, int status) const;

  bool isCuda;
  int (*setStream)(void *, void *) = nullptr;
  void *gemm = nullptr;
  Handle handle;
  /// The stream is the handle's state, and launches may come from many threads.
  mutable std::mutex streamLock;
};

} // namespace heddle::runtime

#endif // HEDDLE_RUNTIME_BLAS_H
