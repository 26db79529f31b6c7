//===- Divisibility.h - What addresses are multiples of ---------*- C++ -*-===//

#ifndef HEDDLE_ANALYSIS_DIVISIBILITY_H
#define HEDDLE_ANALYSIS_DIVISIBILITY_H

#include "mlir/IR/Value.h"
#include "mlir/IR/ValueRange.h"

namespace heddle {

/// No instruction cares for more.
constexpr int64_t kMaxAlignment = 1024;

/// The largest power of two, up to kMaxAlignment, that provably divides
/// `integer`, if each key of `assumed` is a multiple of its value.
int64_t getKnownMultiple(mlir::Value integer,
                         const llvm::DenseMap<mlir::Value, int64_t> &assumed =
                             llvm::DenseMap<mlir::Value, int64_t>());

inline bool isMultiple(mlir::Value integer, int64_t powerOfTwo) {
  return getKnownMultiple(integer) >= powerOfTwo;
}

/// The same as getKnownMultiple for the bytes between neighbours along `dim`.
int64_t getPitchAlignment(mlir::Value memref, int64_t dim);

/// The same for the bytes from the start of its buffer to an element of
/// `memref`; without `indices`, to the first.
int64_t getOffsetAlignment(mlir::Value memref, mlir::ValueRange indices = {});

/// What the buffers of `memref` start on now. Arguments and the host's
/// allocations are taken to start on 16 bytes, as every allocator ensures.
int64_t getBufferAlignment(mlir::Value memref);

/// What alignBuffers could raise that to.
int64_t getAttainableAlignment(mlir::Value memref);

} // namespace heddle

#endif // HEDDLE_ANALYSIS_DIVISIBILITY_H
