//===- Generate.h - A tensor, from a formula for its elements ---*- C++ -*-===//

#ifndef HEDDLE_SUPPORT_GENERATE_H
#define HEDDLE_SUPPORT_GENERATE_H

#include "mlir/IR/Builders.h"

namespace heddle {

/// A linalg.generic that fills `empty`. `element` is given the indices, while
/// `b` is inside the body.
mlir::Value generate(mlir::ImplicitLocOpBuilder &b, mlir::Value empty,
                     llvm::function_ref<mlir::Value(mlir::ValueRange)> element);

/// Copies the ops of `body` to `b`, and returns the one value that it yields.
mlir::Value inlineBody(mlir::OpBuilder &b, mlir::Block &body,
                       mlir::ValueRange arguments);

/// Asserts that `index` lies within that dimension of a tensor or a memref. The
/// message blames `op`.
void assertWithin(mlir::ImplicitLocOpBuilder &b, mlir::Value index,
                  mlir::Value shaped, size_t dim, llvm::StringRef op);

} // namespace heddle

#endif // HEDDLE_SUPPORT_GENERATE_H
