//===- Padding.h - A buffer that only adds a border -------------*- C++ -*-===//

#ifndef HEDDLE_LINALG_PADDING_H
#define HEDDLE_LINALG_PADDING_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace heddle {

/// A temporary that is one value around a copy of `source`.
struct Padding {
  mlir::Value source;
  mlir::memref::SubViewOp inside;
  mlir::Operation *fill, *copy;
};

/// The padding that `buffer` holds, if only `reader` needs it.
std::optional<Padding> findPadding(mlir::Value buffer, mlir::Operation *reader);

/// Whether nothing from the copy up to `last` may change or free its source.
bool staysUntil(const Padding &padding, mlir::Operation *last);

/// Whether `border` is what a masked load gives.
bool isZeroBorder(mlir::Value border);

/// Whether the op that reads `input` could read the source instead.
bool canLeaveOut(const Padding &padding, mlir::OpOperand &input);

/// A masked load gives zeros, so this has the body put any other border in. A
/// named op must then be rebuilt as a generic one.
void selectBorder(const Padding &padding, mlir::OpOperand &input);

} // namespace heddle

#endif // HEDDLE_LINALG_PADDING_H
