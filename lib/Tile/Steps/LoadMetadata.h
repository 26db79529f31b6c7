//===- LoadMetadata.h - Loading what a sparse or scaled product takes -*- C++
//-*-===//

#ifndef HEDDLE_TILE_STEPS_LOADMETADATA_H
#define HEDDLE_TILE_STEPS_LOADMETADATA_H

#include "Analysis/MmaMetadata.h"

namespace heddle {

/// The factors of a product of tiles, if its lhs is sparse, or both are scaled.
/// A dense rhs has no metadata.
std::optional<std::array<FactorWithMetadata, 2>>
matchProductWithMetadata(mlir::Operation *product);

/// Loads the elements of a sparse factor, or the metadata of any, as they are
/// stored.
mlir::Value loadStoredElements(mlir::RewriterBase &rewriter,
                               const FactorWithMetadata &factor);
mlir::Value loadStoredMetadata(mlir::RewriterBase &rewriter,
                               const FactorWithMetadata &factor,
                               unsigned depthDim);

/// Spells out each tile.decompress of scalars in `scope`.
void expandDecompression(mlir::RewriterBase &rewriter, mlir::Operation *scope);

/// Makes each nibble of the integer `word` whose positions do not ascend (0,
/// 1).
mlir::Value orderPositions(mlir::ImplicitLocOpBuilder &b, mlir::Value word);

} // namespace heddle

#endif // HEDDLE_TILE_STEPS_LOADMETADATA_H
