//===- RawBuffer.h - Which accesses AMD's buffers can make ------*- C++ -*-===//

#ifndef HEDDLE_TILE_ANALYSIS_RAWBUFFER_H
#define HEDDLE_TILE_ANALYSIS_RAWBUFFER_H

#include "Tile/IR/TileOps.h"

namespace heddle {

/// A raw buffer takes offsets below this. Offsets from here up stay out of its
/// range whatever an instruction adds, and so stand for "out of bounds".
constexpr int64_t kBufferRangeBytes = int64_t{1} << 31;

/// The largest stride along `dim` of the tile that keeps a tile within range.
int64_t getBufferStrideLimit(tile::GlobalAccess access, unsigned dim);

/// Why `access` cannot go through a raw buffer that starts at its tile; empty
/// if it can.
std::string findBufferObstacle(tile::GlobalAccess access);

/// Whether the rows of the tile, across its minor dimension, follow one another
/// in memory. Only then does a buffer that ends with the last row drop the
/// rest.
bool hasRowsInOrder(tile::GlobalAccess access);

} // namespace heddle

#endif // HEDDLE_TILE_ANALYSIS_RAWBUFFER_H
