//===- EmitWgmma.h - A thread's part of a wgmma -----------------*- C++ -*-===//

#ifndef HEDDLE_THREADS_DISTRIBUTE_EMITWGMMA_H
#define HEDDLE_THREADS_DISTRIBUTE_EMITWGMMA_H

#include "Threads/Distribute/ThreadBuilder.h"
#include "Tile/IR/TileOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace heddle {

/// A ring's place in shared memory, in bytes, and one of its slots; or else a
/// tile in registers.
struct WgmmaSource {
  int64_t offset = 0;
  mlir::Value slot;
  Fragment fragment;
  RegisterLayout layout;
};

/// `layout` is that of `acc`.
Fragment emitWgmma(ThreadBuilder &b, tile::WgmmaOp op,
                   const std::array<WgmmaSource, 2> &sources,
                   const Fragment &acc, const RegisterLayout &layout);

/// Waits for every wgmma, and returns `acc` as it then is.
Fragment emitWgmmaWait(ThreadBuilder &b, const Fragment &acc);

/// Does `op`, from f32 to 16 bits, two numbers at a time. Left to pair them
/// itself, ptxas reads a wgmma's sums before their wait, and then serialises
/// the whole loop.
Fragment narrowInPairs(ThreadBuilder &b, mlir::arith::TruncFOp op,
                       llvm::ArrayRef<mlir::Value> floats);

} // namespace heddle

#endif // HEDDLE_THREADS_DISTRIBUTE_EMITWGMMA_H
