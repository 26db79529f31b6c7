//===- Signatures.h - What `auto` chooses a schedule by ---------*- C++ -*-===//

#ifndef HEDDLE_DRIVER_SIGNATURES_H
#define HEDDLE_DRIVER_SIGNATURES_H

#include "Driver/Workspace.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace heddle {

/// A signature, and the ops that have it.
struct Layer {
  LayerSignature signature;
  llvm::SmallVector<mlir::Operation *> ops;
};

/// The layers on the host side of `function`, which is on buffers. This
/// flattens the loops of its contractions. `unfused`, if given, gets a remark
/// for each attention that is in pieces.
llvm::SmallVector<Layer>
findLayers(mlir::func::FuncOp function,
           std::vector<mlir::Diagnostic> *unfused = nullptr);

/// The signatures that `function` would have after @prepare_layers; it stays
/// as it is. With linalg but no product, it has one for its main work.
llvm::Expected<llvm::SmallVector<LayerSignature>>
findSignatures(Workspace &workspace, mlir::func::FuncOp function,
               std::vector<mlir::Diagnostic> *unfused = nullptr);
/// Those of all `functions`, in order.
llvm::Expected<llvm::SmallVector<LayerSignature>>
findSignatures(Workspace &workspace,
               llvm::ArrayRef<mlir::func::FuncOp> functions);

} // namespace heddle

#endif // HEDDLE_DRIVER_SIGNATURES_H
