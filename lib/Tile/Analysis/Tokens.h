//===- Tokens.h - What a wait for a product leaves in flight ----*- C++ -*-===//

#ifndef HEDDLE_TILE_ANALYSIS_TOKENS_H
#define HEDDLE_TILE_ANALYSIS_TOKENS_H

#include "Tile/IR/TileOps.h"

namespace heddle {

/// How many asynchronous products are sure to start between the one that `wait`
/// is for and `wait`; none if it is for no product.
std::optional<int64_t> countLaterProducts(tile::ProductWaitOp wait);

} // namespace heddle

#endif // HEDDLE_TILE_ANALYSIS_TOKENS_H
