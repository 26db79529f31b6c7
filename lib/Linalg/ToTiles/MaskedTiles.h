//===- MaskedTiles.h - The tiles of keys that a mask hides or spares -*- C++
//-*-===//

#ifndef HEDDLE_LINALG_TOTILES_MASKEDTILES_H
#define HEDDLE_LINALG_TOTILES_MASKEDTILES_H

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Builders.h"

namespace heddle {

/// The iterations outside which every score of a softmax is masked. Null where
/// that is not known.
struct UnmaskedRange {
  mlir::Value first, end;
};

/// Finds the masks of `scores` that compare positions, such as a causal one or
/// a sliding window. Each tile of scores is one step of `loop` along the keys.
///
/// Until a mask begins to hide later keys, it is said to be constant, by a test
/// that peel_masks looks for. So is `exists`, the mask of the keys that exist,
/// which is null if all do.
UnmaskedRange analyzeMasks(mlir::scf::ForOp loop, mlir::Value scores,
                           mlir::Value &exists);

/// Renumbers a grid of `blocks`, in which later rows take longer, so that the
/// short blocks come last and fill the last wave.
void startLongestFirst(mlir::ImplicitLocOpBuilder &b, mlir::Value id,
                       mlir::Value blocks);

} // namespace heddle

#endif // HEDDLE_LINALG_TOTILES_MASKEDTILES_H
