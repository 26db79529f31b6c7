//===- StandInBlas.cpp - cuBLAS and rocBLAS, on the host ------------------===//
//
// The stand-in driver's memory is the host's, so this multiplies in place. It
// ends the process with status 70 on a call that the real library would reject.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Machine/Gemm.h"

#include <cstdio>
#include <cstdlib>
#include <map>

using namespace heddle::sim;

namespace {
struct Handle {
  bool hasStream = false;
};
} // namespace

static void require(bool holds, const char *rule) {
  if (holds)
    return;
  std::fprintf(stderr, "stand-in BLAS: broken rule: %s\n", rule);
  std::_Exit(70);
}

/// Both vendors' numbers for a type, from their headers.
static Element getElement(int type) {
  using enum Element;
  static const std::map<int, Element> known = {
      {2, F16},   {14, BF16},  {0, F32},   {1, F64},
      {150, F16}, {168, BF16}, {151, F32}, {152, F64}};
  require(known.contains(type), "name a known type");
  return known.at(type);
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int cublasCreate_v2(Handle **handle) {
  *handle = new Handle;
  return 0;
}
int cublasDestroy_v2(Handle *handle) {
  delete handle;
  return 0;
}
int cublasSetStream_v2(Handle *handle, void *) {
  handle->hasStream = true;
  return 0;
}

int cublasGemmEx(Handle *handle, int opA, int opB, int m, int n, int k,
                 const void *alpha, uint64_t a, int typeA, int pitchA,
                 uint64_t b, int typeB, int pitchB, const void *beta,
                 uint64_t c, int typeC, int pitchC, int sums, int algorithm) {
  bool isDouble = getElement(typeC) == Element::F64;
  auto read = [&](const void *factor) {
    return isDouble ? *static_cast<const double *>(factor)
                    : *static_cast<const float *>(factor);
  };
  auto widen = [](int number) { return static_cast<uint64_t>(number); };
  Gemm gemm{getElement(typeA), getElement(typeC),
            {a, b, c},         {widen(pitchA), widen(pitchB), widen(pitchC)},
            widen(m),          widen(n),
            widen(k),          opA == 1,
            opB == 1,          read(beta) == 1};
  require(handle->hasStream, "set the stream");
  require(typeA == typeB && sums == (isDouble ? 70 : 68) && algorithm == -1 &&
              widen(opA | opB) < 2 && read(alpha) == 1,
          "ask for a plain product");
  require(gemm.isLegal(), "give legal pitches");
  gemm.run();
  return 0;
}

int rocblas_create_handle(Handle **handle) { return cublasCreate_v2(handle); }
int rocblas_destroy_handle(Handle *handle) { return cublasDestroy_v2(handle); }
int rocblas_set_stream(Handle *handle, void *stream) {
  return cublasSetStream_v2(handle, stream);
}

int rocblas_gemm_ex(Handle *handle, int opA, int opB, int m, int n, int k,
                    const void *alpha, uint64_t a, int typeA, int pitchA,
                    uint64_t b, int typeB, int pitchB, const void *beta,
                    uint64_t c, int typeC, int pitchC, uint64_t d, int typeD,
                    int pitchD, int sums, int algorithm, int solution,
                    unsigned flags) {
  require(d == c && typeD == typeC && pitchD == pitchC && sums == typeC &&
              typeC >= 150 && !algorithm && !solution && !flags,
          "ask for a plain product in place");
  return cublasGemmEx(handle, opA - 111, opB - 111, m, n, k, alpha, a, typeA,
                      pitchA, b, typeB, pitchB, beta, c, typeC, pitchC,
                      sums == 152 ? 70 : 68, -1);
}
}
// NOLINTEND(readability-identifier-naming)
