//===- LdsLoadEngine.h - Loads straight to LDS ------------------*- C++ -*-===//

#ifndef HEDDLE_AMD_EMIT_LDSLOADENGINE_H
#define HEDDLE_AMD_EMIT_LDSLOADENGINE_H

#include "Layout/RegisterLayout.h"
#include "Tile/IR/TileOps.h"

namespace heddle {

/// The elements that each lane moves when `copy` goes straight to LDS, as the
/// whole of `block` must; 0 if it cannot.
int64_t getLdsLoadWidth(tile::CopyOp copy, const Chip &chip, BlockShape block);

} // namespace heddle

#endif // HEDDLE_AMD_EMIT_LDSLOADENGINE_H
