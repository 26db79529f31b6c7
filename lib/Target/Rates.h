//===- Rates.h - How fast the units of a chip are ---------------*- C++ -*-===//

#ifndef HEDDLE_TARGET_RATES_H
#define HEDDLE_TARGET_RATES_H

#include "Target/Chip.h"

namespace heddle {

/// The constants of the timeline. docs/estimates.md gives the source of each.
/// Times are in cycles, and rates are for each cycle of one multiprocessor.
struct Rates {
  /// A multiprocessor has so many schedulers, each with its own arithmetic.
  static constexpr int kPartitions = 4;

  /// RDNA's count in pairs, which is how they share memory and take blocks.
  int64_t multiprocessors;
  double lanes;
  /// Multiply-accumulates of f16, and of bytes and f64 relative to those.
  double matrixRate, byteFactor = 2, doubleFactor = 1.0 / 16;
  /// The share of that which a single warp's instructions can reach.
  double warpMatrixShare = 1;

  /// How long an instruction holds its scheduler, and its warp.
  double issueCycles = 1, warpCycles = 1;
  /// How long it holds a partition's arithmetic.
  double floatCycles = 1, integerCycles = 2, doubleCycles = 64,
         specialCycles = 8, scalarCycles = 2;
  /// Whether one unit computes all but scalars and matrices.
  bool hasOneVectorUnit = false;
  /// Whether a product can follow one into the same accumulator without a gap.
  bool chainsProducts = false;
  /// Whether a wait counts single accesses of global memory, and not groups.
  bool countsLoads = false;

  double arithmeticLatency = 4, specialLatency = 23, branchLatency = 8;
  /// From the end of a product's work until its result can be used.
  double warpMatrixLatency = 18, warpgroupLatency = 66;
  double sharedLatency = 29, l1Latency = 33, l2Latency = 282,
         memoryLatency = 623;
  /// What that last grows by, as a share of itself, when memory is fully busy.
  double loadedLatencyShare = 1.6;
  /// What a byte of a line costs memory if a copy leaves it unread.
  double unreadCost = 1.0 / 3;
  double barrierLatency = 21, mbarrierLatency = 65;
  /// What TMA adds to a load's latency, and the least time between two copies.
  double copyEngineLatency = 170, copyEngineCycles = 32;

  double sharedBytes = 128;
  /// Between one multiprocessor and L2, and its part of L2 when all are busy.
  double readBytes = 64, writtenBytes = 32, l2Bytes = 29;
  /// What a chiplet's L2 holds, once each of its partitions has a copy.
  double l2Capacity;
  /// The cache between the chiplets and memory, if there is one.
  double outerCapacity = 0, outerGigabytesPerSecond = 0;
  /// The share of the data sheet's bandwidth that a copy reaches.
  double memoryShare = 0.9;
  double launchMicroseconds = 3;
};

Rates getRates(const Chip &chip);

} // namespace heddle

#endif // HEDDLE_TARGET_RATES_H
