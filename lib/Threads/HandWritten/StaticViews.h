//===- StaticViews.h - Views whose sizes are constants ----------*- C++ -*-===//

#ifndef HEDDLE_THREADS_HANDWRITTEN_STATICVIEWS_H
#define HEDDLE_THREADS_HANDWRITTEN_STATICVIEWS_H

#include "mlir/IR/PatternMatch.h"

namespace heddle {

/// Gives views with constant sizes static types, as canonicalizing would.
/// Upstream's `promote` leaves them dynamic, and the steps read types. The old
/// views stay until the change is kept, so that a refusal can take it back.
class StaticViews {
public:
  /// Changes those in `function`.
  void add(mlir::Operation *function);
  void keep(mlir::RewriterBase &rewriter);
  void undo();

private:
  void replace(mlir::Operation *old, mlir::Value source);

  llvm::SmallVector<std::pair<mlir::Operation *, mlir::Operation *>> replaced;
  llvm::SmallVector<std::pair<mlir::OpOperand *, mlir::Value>> uses;
  llvm::SetVector<mlir::Operation *> functions;
};

} // namespace heddle

#endif // HEDDLE_THREADS_HANDWRITTEN_STATICVIEWS_H
