//===- CheckHeaders.cpp - DriverApi.def against a vendor's header ---------===//
//
// It compiles only if they agree. Define CHECK_CUDA or CHECK_HIP.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Driver.h"

#include <string_view>
#include <type_traits>

/// Whether a value of one type is passed as one of the other is. A pointer's
/// target must be as large too, where both sides say what it is.
template <typename Ours, typename Theirs>
static constexpr bool isPassedAlike() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs> &&
                !std::is_void_v<std::remove_pointer_t<Ours>>)
    return isPassedAlike<std::remove_pointer_t<Ours>,
                         std::remove_pointer_t<Theirs>>();
  else
    // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers.
    return std::is_scalar_v<Theirs> && sizeof(Ours) == sizeof(Theirs) &&
           std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
}

template <typename R1, typename... A1, typename R2, typename... A2>
static constexpr bool matches(R1 (*)(A1...), R2 (*)(A2...)) {
  if constexpr (sizeof...(A1) != sizeof...(A2))
    return false;
  else
    return isPassedAlike<R1, R2>() && (isPassedAlike<A1, A2>() && ...);
}

static_assert(!matches(std::add_pointer_t<int(int *, unsigned)>(),
                       std::add_pointer_t<int(int *, size_t)>()));
static_assert(!matches(std::add_pointer_t<int(int *)>(),
                       std::add_pointer_t<int(float *)>()));

#define CHECK(name, ...)                                                       \
  static_assert(matches(std::add_pointer_t<__VA_ARGS__>(), &name));
#define SYMBOL_OF(name) #name

#if defined(CHECK_CUDA)
#include <cuda.h>
// cuda.h renames a function to the version that it declares. The launcher falls
// back to the plain name, which is all that an older header knows.
#define CALL(member, cuda, suffix, hip, ...)                                   \
  CHECK(cuda, __VA_ARGS__)                                                     \
  static_assert(                                                               \
      std::string_view(SYMBOL_OF(cuda)) == #cuda suffix ||                     \
      (CUDA_VERSION < 13000 && std::string_view(SYMBOL_OF(cuda)) == #cuda));
#define CUDA_CALL(name, ...)                                                   \
  CHECK(name, __VA_ARGS__)                                                     \
  static_assert(std::string_view(SYMBOL_OF(name)) == #name);
#define CUDA_CONSTANT(ours, theirs, value) static_assert(theirs == value);
static_assert(sizeof(CUtensorMap) == sizeof(heddle::runtime::TensorMap) &&
              alignof(CUtensorMap) <= alignof(heddle::runtime::TensorMap));
using heddle::runtime::LaunchShape;
static_assert(sizeof(CUlaunchConfig) == sizeof(LaunchShape) &&
              offsetof(CUlaunchConfig, sharedMemBytes) ==
                  offsetof(LaunchShape, sharedBytes));
static_assert(CUDA_SUCCESS == 0 && CU_EVENT_DEFAULT == 0);

#if __has_include(<cublas_v2.h>)
#include "Runtime/Blas.h"

#include <cublas_v2.h>

using heddle::runtime::kCublas;
static_assert(kCublas.plain == CUBLAS_OP_N &&
              kCublas.transposed == CUBLAS_OP_T &&
              kCublas.algorithm == CUBLAS_GEMM_DEFAULT);
static_assert(kCublas.types == std::array<int, 4>{CUDA_R_16F, CUDA_R_16BF,
                                                  CUDA_R_32F, CUDA_R_64F});
static_assert(kCublas.sums ==
              std::array<int, 2>{CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_64F});
// The header overloads the name with an older form.
using GemmEx = cublasStatus_t(cublasHandle_t, cublasOperation_t,
                              cublasOperation_t, int, int, int, const void *,
                              const void *, cudaDataType, int, const void *,
                              cudaDataType, int, const void *, void *,
                              cudaDataType, int, cublasComputeType_t,
                              cublasGemmAlgo_t);
static_assert(matches(std::add_pointer_t<heddle::runtime::CublasGemm>(),
                      static_cast<GemmEx *>(&cublasGemmEx)));
#endif

#elif defined(CHECK_HIP)
// Without its C++ overloads, each name is one function.
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <hip/hip_runtime_api.h>
#define CALL(member, cuda, suffix, hip, ...) CHECK(hip, __VA_ARGS__)
#define HIP_CALL(name, ...) CHECK(name, __VA_ARGS__)
static_assert(hipDeviceAttributeMultiprocessorCount ==
              heddle::runtime::kHipMultiprocessors);
static_assert(hipSuccess == 0 && hipEventDefault == 0);
static_assert(sizeof(hipDeviceProp_t) <= heddle::runtime::kHipPropertyBytes);
static_assert(std::is_array_v<decltype(hipDeviceProp_t::gcnArchName)>);
#endif
#include "Runtime/DriverApi.def"
