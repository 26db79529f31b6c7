//===- Signatures.h - What `auto` chooses a schedule by ---------*- C++ -*-===//

#ifndef HEDDLE_INTERPRETER_SIGNATURES_H
#define HEDDLE_INTERPRETER_SIGNATURES_H

#include "Catalog/Catalog.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace heddle {

/// A problem, and the ops that make it up.
struct Layer {
  LayerSignature signature;
  llvm::SmallVector<mlir::Operation *> ops;
};

/// The layers on the host side of `function`, which is on buffers. This
/// flattens the loops of its contractions.
llvm::SmallVector<Layer> findLayers(mlir::func::FuncOp function);

/// The problems that `function` would have once fused and bufferized; it stays
/// as it is. With linalg but no product, it has one of the kind "other".
/// `unfused`, if given, gets a remark for each attention that is in pieces.
llvm::Expected<llvm::SmallVector<LayerSignature>>
findSignatures(mlir::func::FuncOp function,
               std::vector<mlir::Diagnostic> *unfused = nullptr);
/// Those of all `functions`, in order.
llvm::Expected<llvm::SmallVector<LayerSignature>>
findSignatures(llvm::ArrayRef<mlir::func::FuncOp> functions);

} // namespace heddle

#endif // HEDDLE_INTERPRETER_SIGNATURES_H
