//===- Blas.cpp - cuBLAS or rocBLAS, loaded at run time -------------------===//

#include "Runtime/Blas.h"
#include "Runtime/Error.h"

#include <bit>
#include <dlfcn.h>

using namespace heddle::runtime;

Blas::Blas(bool isCuda) : isCuda(isCuda) {
  static constexpr std::array kCublasFiles = {
      "libcublas.so.13", "libcublas.so.12", "libcublas.so.11", "libcublas.so"};
  static constexpr std::array kRocblasFiles = {
      "librocblas.so.5", "librocblas.so.4", "librocblas.so",
      "/opt/rocm/lib/librocblas.so"};
  void *library = openLibrary(isCuda ? kCublasFiles : kRocblasFiles);
  if (!library)
    fail("this bundle calls ", isCuda ? "cuBLAS" : "rocBLAS",
         ", which was not found (", dlerror(), ")");
  auto find = [&](const char *ofCublas, const char *ofRocblas) {
    void *address = dlsym(library, isCuda ? ofCublas : ofRocblas);
    if (!address)
      fail("the BLAS library lacks ", isCuda ? ofCublas : ofRocblas);
    return address;
  };
  setStream = reinterpret_cast<decltype(setStream)>(
      find("cublasSetStream_v2", "rocblas_set_stream"));
  gemm = find("cublasGemmEx", "rocblas_gemm_ex");
  Releaser destroy{reinterpret_cast<int (*)(void *)>(
      find("cublasDestroy_v2", "rocblas_destroy_handle"))};
  void *created = nullptr;
  check("create a handle",
        reinterpret_cast<int (*)(void **)>(
            find("cublasCreate_v2", "rocblas_create_handle"))(&created));
  handle = Handle(created, destroy);
}

void Blas::check(const char *what, int status) const {
  if (status)
    fail(isCuda ? "cuBLAS" : "rocBLAS", " failed to ", what, ", with status ",
         status);
}

void Blas::multiply(const GemmSpec &spec,
                    std::span<const HeddleTensor> arguments,
                    std::array<uintptr_t, 3> buffers, void *stream) const {
  auto get = [&](const Expression &number) {
    int64_t value = number.evaluate(arguments);
    if (value < 0 || value > INT32_MAX)
      fail("the BLAS library cannot take a size or a pitch of ", value);
    return static_cast<int>(value);
  };
  std::array<void *, 3> data;
  std::array<int, 3> pitches;
  for (size_t i = 0; i < data.size(); ++i) {
    const GemmSpec::Matrix &matrix = spec.matrices[i];
    data[i] =
        std::bit_cast<void *>(buffers[i] + matrix.offset.evaluate(arguments));
    pitches[i] = get(matrix.pitch);
  }
  const BlasNumbers &numbers = isCuda ? kCublas : kRocblas;
  bool isDouble = spec.types == GemmSpec::Types::F64;
  int input = numbers.types[static_cast<size_t>(spec.types)],
      output = numbers.types[isDouble ? 3 : 2];
  auto getOperation = [&](const Expression &transposes) {
    return get(transposes) ? numbers.transposed : numbers.plain;
  };
  static constexpr std::array<float, 2> kFloats = {0, 1};
  static constexpr std::array<double, 2> kDoubles = {0, 1};
  auto getFactor = [&](bool isOne) -> const void * {
    return isDouble ? static_cast<const void *>(&kDoubles[isOne])
                    : &kFloats[isOne];
  };
  auto call = [&](auto *function, auto... rest) {
    return function(handle.get(), getOperation(spec.transposesA),
                    getOperation(spec.transposesB), get(spec.m), get(spec.n),
                    get(spec.k), getFactor(true), data[0], input, pitches[0],
                    data[1], input, pitches[1], getFactor(get(spec.beta)),
                    data[2], output, pitches[2], rest...);
  };

  std::scoped_lock lock(streamLock);
  check("take the stream", setStream(handle.get(), stream));
  check("multiply", isCuda
                        ? call(reinterpret_cast<CublasGemm *>(gemm),
                               numbers.sums[isDouble], numbers.algorithm)
                        : call(reinterpret_cast<RocblasGemm *>(gemm), data[2],
                               output, pitches[2], numbers.sums[isDouble],
                               numbers.algorithm, 0, 0U));
}
