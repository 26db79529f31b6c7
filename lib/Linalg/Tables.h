//===- Tables.h - Products that read pages where they lie -------*- C++ -*-===//

#ifndef HEDDLE_LINALG_TABLES_H
#define HEDDLE_LINALG_TABLES_H

#include "Support/Rewrite.h"

namespace heddle {

PlannedRewrite planReadThroughTables(mlir::Operation *scope);

} // namespace heddle

#endif // HEDDLE_LINALG_TABLES_H
