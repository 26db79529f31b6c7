//===- Clock.h - Vector clocks, for happens-before --------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_MACHINE_CLOCK_H
#define HEDDLE_SIMULATOR_MACHINE_CLOCK_H

#include "llvm/ADT/IntrusiveRefCntPtr.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include <array>
#include <cstdint>
#include <deque>
#include <vector>

namespace heddle::sim {

/// Something with a time of its own: a thread, an mbarrier (whose time is its
/// phase) or a queue of asynchronous operations (whose time is its group).
using Agent = uint16_t;

struct Release;

/// For each agent, the latest of its times that is known to be over.
struct Times {
  std::vector<uint32_t> values;
  /// What atomics have told besides, and what has been fenced for the device.
  const Release *heard = nullptr, *fenced = nullptr;

  uint32_t operator[](Agent agent) const {
    return agent < values.size() ? values[agent] : 0;
  }
  void raise(Agent agent, uint32_t time);
  void join(const Times &other);
};

// NOLINTNEXTLINE(misc-multiple-inheritance): the second base only counts.
struct SharedTimes : Times, llvm::RefCountedBase<SharedTimes> {};

/// Threads that have passed the same barriers know the same, and share one
/// clock. That keeps a barrier's cost linear in the number of its threads.
using Clock = llvm::IntrusiveRefCntPtr<const SharedTimes>;

/// What a thread had done and knew when it released, or the union of two such.
/// They form a graph, so that an atomic costs the same however many came before
/// it. It is searched only when an access would otherwise be a race.
struct Release {
  /// It owns every release of the launch.
  std::deque<Release> *all;
  std::array<const Release *, 2> earlier;
  /// Null in a union.
  Clock known = nullptr;
  uint32_t cluster = 0, time = 0;
  Agent thread = 0;
  /// The last search that came here, and what the last from here found.
  mutable uint64_t search = 0;
  mutable const Release *found = nullptr;

  /// Either may be null.
  static const Release *join(const Release *a, const Release *b);
  /// Whether this, or one that it follows, `matches`.
  bool contains(llvm::function_ref<bool(const Release &)> matches) const;
};

/// What the threads that arrive somewhere know, all together.
class Arrivals {
public:
  void add(const Clock &clock);
  void add(Agent agent, uint32_t time) { times.raise(agent, time); }
  void add(const Release *heard, const Release *fenced) {
    times.heard = Release::join(times.heard, heard);
    times.fenced = Release::join(times.fenced, fenced);
  }
  /// Returns it, and starts again.
  Clock take();

private:
  Times times;
  Clock last;
};

/// Knowledge that any number of threads may acquire.
class Signal {
public:
  Signal() = default;
  explicit Signal(Clock clock) : clock(std::move(clock)) {}

  void addTo(Clock &known);

private:
  Clock clock;
  /// The last join, which the next thread probably repeats.
  Clock before, after;
};

/// Asynchronous operations, which finish in the order of their groups.
class Queue {
public:
  explicit Queue(Agent agent = 0) : agent(agent) {}

  Agent getAgent() const { return agent; }
  /// Tells `known` that the first `groups` have finished.
  void finish(uint32_t groups, Clock &known);

private:
  Agent agent;
  uint32_t signalled = 0;
  Signal signal;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_CLOCK_H
