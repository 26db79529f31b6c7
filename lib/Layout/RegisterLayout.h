//===- RegisterLayout.h - Which thread holds which element ------*- C++ -*-===//

#ifndef HEDDLE_LAYOUT_REGISTERLAYOUT_H
#define HEDDLE_LAYOUT_REGISTERLAYOUT_H

#include "Layout/Coord.h"
#include "Layout/LinearMap.h"

#include <optional>
#include <string>

namespace heddle {

/// The threads of one block.
struct BlockShape {
  int64_t lanes = 32;
  int64_t warps = 1;
  int64_t getNumThreads() const { return lanes * warps; }
};

/// Maps (register, lane, warp) to a position in a tile. A "register" is one
/// element, whatever its width. The map points this way because several threads
/// may hold one element, as the warps of one row of C all hold the same A.
///
/// With registers {col 1} and lanes {col 2, row 1}, a 2x4 tile is held so
/// (lane:register):
///
///     0:0 0:1 1:0 1:1
///     2:0 2:1 3:0 3:1
///
/// Invariants:
///  1. Every bit of a position in the core is the image of exactly one basis,
///     and all other bases are zero. So the three parts of a position can be
///     added as well as XORed.
///  2. Only lane and warp bases may be zero; they replicate data.
///  3. Copies of the core take further registers, in row-major order. So only
///     the core can be divided among threads: 96 rows suit 32 threads, not 3.
struct RegisterLayout {
  Coord shape;
  LinearMap registers;
  LinearMap lanes;
  LinearMap warps;

  bool operator==(const RegisterLayout &) const = default;

  /// Runs of `width` elements along `minorDim` go to consecutive threads: the
  /// layout that coalesces global accesses. Surplus threads replicate. Past
  /// `span` elements, they go on to the next row, and each has more of its own.
  static RegisterLayout getBlocked(Coord shape, unsigned minorDim,
                                   int64_t width, BlockShape block,
                                   int64_t span = INT64_MAX);

  /// For a tile that is read in runs of `width` along `minorDim`, and written
  /// in runs of `across` along the other, which the first lanes continue to
  /// `span`.
  static RegisterLayout getTransposing(Coord shape, unsigned minorDim,
                                       int64_t width, int64_t across,
                                       int64_t span, BlockShape block);

  /// Spreads a one-warp `fragment` over `shape`, each of a row-major `warpGrid`
  /// of warps taking one rectangle of the core. If `sharedDim` is given, warps
  /// that differ only along it hold the same data. A warpgroup's fragment
  /// is spread over warpgroups in the same way.
  static RegisterLayout getTiled(const RegisterLayout &fragment, Coord shape,
                                 Coord warpGrid,
                                 std::optional<unsigned> sharedDim = {});

  /// A near-square patch per thread, for a product without matrix units.
  static RegisterLayout getOuterProduct(Coord shape, BlockShape block);

  /// The layout in which each thread has all `depth` elements along `dim` for
  /// every row or column that it has here: an operand of an outer product.
  RegisterLayout withWholeDim(unsigned dim, int64_t depth) const;

  /// The layout left by combining each run of `length` along `dim` into one
  /// element, which all the threads that had a part of the run then hold.
  RegisterLayout getReduced(unsigned dim, int64_t length) const;
  /// The bits of a position that differ within such a run.
  uint32_t getRunMask(unsigned dim, int64_t length) const {
    return length == shape[dim] ? Coord::mask(dim)
                                : Coord::along(dim, length - 1);
  }
  /// The layout of the same runs while each warp still has a total of its own.
  /// Those of one run lie side by side along `dim`.
  RegisterLayout getWarpTotals(unsigned dim, int64_t length) const;
  /// The layout in which each thread has all of each such run that it has a
  /// part of here.
  RegisterLayout withWholeRuns(unsigned dim, int64_t length) const;

  /// The layout of the transposed tile, whose sides must be powers of two.
  RegisterLayout getTransposed() const;

  /// The map from a thread's index in the block.
  LinearMap getThreads() const { return lanes.concat(warps); }
  int64_t getNumRegisters() const;
  /// The position that thread 0 holds in `reg`.
  Coord getPosition(int64_t reg) const;
  Coord getPosition(int64_t reg, int64_t thread) const;
  /// The register in which thread 0 holds `position`.
  int64_t getRegister(Coord position) const;
  /// The length of the aligned runs along `dim` that one thread holds.
  int64_t getRunLength(unsigned dim) const;
  /// The same, for one warp.
  int64_t getWarpRun(unsigned dim) const;
};

} // namespace heddle

#endif // HEDDLE_LAYOUT_REGISTERLAYOUT_H
