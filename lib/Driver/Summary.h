//===- Summary.h - What became of a whole function --------------*- C++ -*-===//

#ifndef HEDDLE_DRIVER_SUMMARY_H
#define HEDDLE_DRIVER_SUMMARY_H

#include "Driver/Workspace.h"

namespace heddle {

/// Holds back the remarks that are made while it lives. A layer's few are then
/// shown as they were, and a model's many are counted by their reasons.
class Summary {
public:
  Summary(Workspace &workspace, mlir::MLIRContext *context);

  /// `layers` is how many products and attentions `function` had. It is null if
  /// scheduling failed, and every remark is then shown.
  void print(mlir::Operation *function, size_t layers);

private:
  Workspace &workspace;
  mlir::MLIRContext *context;
  std::vector<mlir::Diagnostic> remarks;
  std::optional<mlir::ScopedDiagnosticHandler> handler;
};

} // namespace heddle

#endif // HEDDLE_DRIVER_SUMMARY_H
