//===- Sizes.h - The dynamic sizes to verify at -----------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_VERIFY_SIZES_H
#define HEDDLE_SIMULATOR_VERIFY_SIZES_H

#include "Simulator/Host/Shapes.h"
#include "Simulator/Verify/Dataflow.h"
#include "Simulator/Verify/Verify.h"

namespace heddle::sim {

/// Sets of shapes for a function's arguments. The first that the function
/// accepts is the one to run.
using ShapeCandidates = llvm::SmallVector<llvm::SmallVector<Shape>, 0>;

/// The user's shapes, or else candidates for an aligned run and for an odd one.
llvm::Expected<llvm::SmallVector<ShapeCandidates>>
chooseShapes(const VerifyTask &task, const VerifyOptions &options,
             const ShapeClasses &classes);

/// Sets of sizes in which one is long and only half aligned, and the rest are
/// short and aligned. A launch that takes one size for another fails on them.
llvm::SmallVector<llvm::SmallVector<int64_t>>
chooseLopsidedSizes(mlir::func::FuncOp function, const Dataflow &flow,
                    const ShapeClasses &classes);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_VERIFY_SIZES_H
