//===- ManifestFunction.h - A function's entry in a manifest ----*- C++ -*-===//

#ifndef HEDDLE_BUNDLE_MANIFESTFUNCTION_H
#define HEDDLE_BUNDLE_MANIFESTFUNCTION_H

#include "Bundle/Manifest.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <nlohmann/json_fwd.hpp>

namespace heddle {

constexpr llvm::StringLiteral kScheduleAttr = "heddle.schedule";

/// Adds the function's constants to `files`.
llvm::Expected<nlohmann::ordered_json>
describeFunction(mlir::func::FuncOp function, const Chip &chip,
                 BundleFiles &files);

} // namespace heddle

#endif // HEDDLE_BUNDLE_MANIFESTFUNCTION_H
