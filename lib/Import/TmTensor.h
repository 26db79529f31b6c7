//===- TmTensor.h - torch-mlir's scan, sort and scatter ---------*- C++ -*-===//
//
// torch-mlir leaves these ops of its own in an export to linalg. The dialect
// here only parses them, and they become linalg straight afterwards.
//
//===----------------------------------------------------------------------===//

#ifndef HEDDLE_IMPORT_TMTENSOR_H
#define HEDDLE_IMPORT_TMTENSOR_H

#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "Import/TmTensorDialect.h.inc"

#define GET_OP_CLASSES
#include "Import/TmTensor.h.inc"

namespace heddle {

/// Rewrites each of these ops in `scope`, which must verify, as linalg.
void expandTmTensorOps(mlir::Operation *scope);

} // namespace heddle

#endif // HEDDLE_IMPORT_TMTENSOR_H
