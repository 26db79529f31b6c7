//===- Estimate.h - How long a launch might take ----------------*- C++ -*-===//
//
// An estimate, and never a timing. docs/estimates.md gives the method.
//
//===----------------------------------------------------------------------===//

#ifndef HEDDLE_SIMULATOR_TIMELINE_ESTIMATE_H
#define HEDDLE_SIMULATOR_TIMELINE_ESTIMATE_H

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::sim {

/// The parts of a multiprocessor that instructions queue for. Each partition
/// has its own of those before Shared.
enum class Unit : uint8_t {
  Issue,
  Float,
  Integer,
  Double,
  Special,
  Scalar,
  Matrix,
  Shared,
  CopyEngine,
  Reads,
  Writes,
  L2,
  OuterCache,
  Memory
};
constexpr size_t kUnits = static_cast<size_t>(Unit::Memory) + 1;
std::string_view getName(Unit unit);

/// What a warp is doing: issuing one kind of instruction, or waiting.
enum class Activity : uint8_t {
  Arithmetic,
  Product,
  Access,
  AwaitsArithmetic,
  AwaitsProduct,
  AwaitsShared,
  AwaitsGlobal,
  AwaitsBarrier
};
constexpr size_t kActivities = static_cast<size_t>(Activity::AwaitsBarrier) + 1;
std::string_view getName(Activity activity);
/// What stands for it in a chart.
char getLetter(Activity activity);

/// A stretch of one multiprocessor's time, in columns of equal length.
struct Chart {
  struct Row {
    std::string name;
    /// For a unit, the ninths of each column for which it is busy, as a digit.
    /// For a warp, the letter of what it mostly does, or a space.
    std::string columns;
  };
  std::string title;
  double firstCycle, cycles;
  std::vector<Row> units, warps;
};

/// The time that the computing warps spend waiting at one place.
struct Stall {
  Activity cause;
  std::string location;
  double share;
};

struct LaunchEstimate {
  std::string kernel;
  double microseconds = 0;
  /// The share of the chip's peak that its products are, over that time.
  double matrixBusy = 0;
  /// The name of a unit, or "latency" or "launch".
  std::string bound;
  uint64_t blocks = 0;
  /// Those that a multiprocessor holds at once, and that the busiest one runs.
  uint64_t resident = 0, mostBlocks = 0;
  /// Whether no assembler told the registers, which were guessed.
  bool guessesRegisters = false;
  /// On the busiest multiprocessor, the share of the time that each is busy.
  std::array<double, kUnits> busy{};
  /// The longest first.
  std::vector<Stall> stalls;
  std::vector<Chart> charts;
};

/// Launches run one after another.
struct Estimate {
  std::vector<LaunchEstimate> launches;

  double getMicroseconds() const;
  double getMatrixBusy() const;
  /// What bounds the launches that take most of the time.
  std::string getBound() const;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_TIMELINE_ESTIMATE_H
