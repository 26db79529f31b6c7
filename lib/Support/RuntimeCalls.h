//===- RuntimeCalls.h - What host code asks of the launcher -----*- C++ -*-===//
//
// Host code is a whole program, so what only the launcher can do is a
// func.call, which the simulator implements too. See docs/bundles.md.
//
//===----------------------------------------------------------------------===//

#ifndef HEDDLE_SUPPORT_RUNTIMECALLS_H
#define HEDDLE_SUPPORT_RUNTIMECALLS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace heddle {

/// A call of `@heddle_tensor_map_<rank>d`, which returns a pointer to a map. It
/// takes the members below in order, each as an index.
struct TensorMapCall {
  static constexpr int64_t kMaxRank = 5;
  /// The size and the alignment of a map.
  static constexpr int64_t kBytes = 128;
  /// What the tensor of a swizzled map must be aligned to.
  static constexpr int64_t kSwizzledAlignment = 128;

  /// A memref's aligned pointer, and the bytes from there to the tensor.
  mlir::Value base, offset;
  mlir::Value elementBytes, swizzleBytes, promotionBytes;
  /// Fastest dimension first. Pitches are in bytes, from dimension 1 on.
  llvm::SmallVector<mlir::Value> extents, pitches, box;
  /// Only for `@heddle_im2col_map_<rank>d`, whose box is channels, pixels and
  /// ones. For each of an image's sides: where the pixels start, how far past
  /// its end they reach, and their step.
  llvm::SmallVector<mlir::Value> window;

  /// Describes all of a memref whose last dimension is contiguous. `box` is in
  /// the memref's order.
  static TensorMapCall describe(mlir::ImplicitLocOpBuilder &b,
                                mlir::Value memref, mlir::ValueRange box,
                                int64_t swizzleBytes, int64_t promotionBytes);

  mlir::Value create(mlir::ImplicitLocOpBuilder &b) const;
  /// `op` may be null.
  static std::optional<TensorMapCall> match(mlir::Operation *op);
};

/// A call of `@heddle_gemm_<input>_<accumulator>`, for the vendor's BLAS: in
/// its column-major terms, C = op(A) op(B) + beta C. It takes the members below
/// in order, each as an index.
struct GemmCall {
  struct Matrix {
    /// A memref's aligned pointer, the bytes from there to the matrix, and the
    /// elements from one column to the next.
    mlir::Value base, offset, pitch;
  };

  /// "f16_f32", "bf16_f32", "f32_f32" or "f64_f64".
  std::string types;
  std::array<Matrix, 3> matrices;
  /// The last three are 0 or 1.
  mlir::Value m, n, k, transposesA, transposesB, beta;

  static bool takes(llvm::StringRef types);
  void create(mlir::ImplicitLocOpBuilder &b) const;
  /// `op` may be null.
  static std::optional<GemmCall> match(mlir::Operation *op);
};

/// Marks a kernel's argument as a tensor map, passed by value.
void markAsTensorMap(mlir::FunctionOpInterface kernel, unsigned argument);
bool isTensorMap(mlir::FunctionOpInterface kernel, unsigned argument);

/// Calls `@heddle_multiprocessors`, which returns the device's as an index.
mlir::Value createMultiprocessorsCall(mlir::ImplicitLocOpBuilder &b);
/// `op` may be null.
bool isMultiprocessorsCall(mlir::Operation *op);

/// Whether `function` is the declaration of one of the above.
bool isRuntimeFunction(mlir::func::FuncOp function);
/// Whether `op` calls one.
bool isRuntimeCall(mlir::Operation *op);

/// Calls a function that is declared on first use.
mlir::func::CallOp callExternal(mlir::ImplicitLocOpBuilder &b,
                                llvm::StringRef name, mlir::TypeRange results,
                                mlir::ValueRange operands);

} // namespace heddle

#endif // HEDDLE_SUPPORT_RUNTIMECALLS_H
