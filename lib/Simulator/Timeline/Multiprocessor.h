//===- Multiprocessor.h - The units that warps queue for --------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_TIMELINE_MULTIPROCESSOR_H
#define HEDDLE_SIMULATOR_TIMELINE_MULTIPROCESSOR_H

#include "Simulator/Timeline/Estimate.h"
#include "Target/Rates.h"

namespace heddle::sim {

/// What the rest of the chip means to one multiprocessor.
struct Surroundings {
  /// Its part of each one's bandwidth, in bytes for each cycle.
  double l2Bytes, outerBytes, memoryBytes;
  /// Of the bytes that it reads, those that miss L2, and every cache.
  double outerShare = 0, memoryShare = 0;
  /// Those that some block has only just asked memory for, so that all wait.
  double coldShare = 0;
};

struct Span {
  double start, end;
  Activity activity = Activity::Arithmetic;
};

/// Adds `span`, or lengthens the last one to cover it.
void addSpan(std::vector<Span> &spans, Span span);

/// Each unit serves its requests in the order in which they are made.
class Multiprocessor {
public:
  Multiprocessor(const Rates &rates, const Surroundings &outside,
                 bool keepsSpans)
      : rates(rates), outside(outside), keepsSpans(keepsSpans) {}

  /// Holds a unit for `cycles`, from `time` or later. Returns when they end.
  double take(Unit unit, unsigned partition, double time, double cycles);
  /// Returns when L2 has all of the bytes on their way. Their lines have
  /// `unread` more.
  double fetch(double time, double bytes, double unread = 0);
  /// Returns when the last of them has come in. That takes `getLatency` more.
  double receive(double time, double bytes) {
    return take(Unit::Reads, 0, time, bytes / rates.readBytes);
  }
  double getLatency() const;
  /// Returns when the last byte has left.
  double send(double time, double bytes);

  /// The mean over the partitions.
  double getBusyCycles(Unit unit) const;
  /// Those of the first partition.
  const std::vector<Span> &getSpans(Unit unit) const {
    return queues[static_cast<size_t>(unit)][0].spans;
  }

private:
  struct Queue {
    double freeFrom = 0, busy = 0;
    std::vector<Span> spans;
  };

  const Rates &rates;
  const Surroundings &outside;
  bool keepsSpans;
  /// The share of recent time for which memory was busy, at the last fetch.
  double memoryLoad = 0, lastFetch = 0;
  std::array<std::array<Queue, Rates::kPartitions>, kUnits> queues;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_TIMELINE_MULTIPROCESSOR_H
