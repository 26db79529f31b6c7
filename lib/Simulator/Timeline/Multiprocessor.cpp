//===- Multiprocessor.cpp - The units that warps queue for ----------------===//

#include "Simulator/Timeline/Multiprocessor.h"

#include <algorithm>
#include <cmath>
#include <utility>

using namespace heddle;
using namespace heddle::sim;

void sim::addSpan(std::vector<Span> &spans, Span span) {
  if (!spans.empty() && spans.back().activity == span.activity &&
      spans.back().end >= span.start)
    spans.back().end = span.end;
  else
    spans.push_back(span);
}

double Multiprocessor::take(Unit unit, unsigned partition, double time,
                            double cycles) {
  if (cycles <= 0)
    return time;
  partition = unit < Unit::Shared ? partition : 0;
  Queue &queue = queues[static_cast<size_t>(unit)][partition];
  double start = std::max(time, queue.freeFrom);
  queue.freeFrom = start + cycles;
  queue.busy += cycles;
  if (keepsSpans && !partition)
    addSpan(queue.spans, {start, queue.freeFrom});
  return queue.freeFrom;
}

double Multiprocessor::fetch(double time, double bytes, double unread) {
  constexpr double kRecentCycles = 4096;
  double cycles = (bytes + rates.unreadCost * unread) * outside.memoryShare /
                  outside.memoryBytes;
  memoryLoad = memoryLoad * std::exp((std::exchange(lastFetch, time) - time) /
                                     kRecentCycles) +
               cycles / kRecentCycles;
  return std::max({take(Unit::L2, 0, time, bytes / outside.l2Bytes),
                   take(Unit::OuterCache, 0, time,
                        bytes * outside.outerShare / outside.outerBytes),
                   take(Unit::Memory, 0, time, cycles)});
}

double Multiprocessor::getLatency() const {
  double loaded = rates.memoryLatency *
                  (1 + rates.loadedLatencyShare * std::min(memoryLoad, 1.0));
  return std::lerp(rates.l2Latency, loaded, outside.coldShare);
}

// L2 writes back at its leisure, so memory's part is counted for a whole
// launch.
double Multiprocessor::send(double time, double bytes) {
  take(Unit::L2, 0, time, bytes / outside.l2Bytes);
  return take(Unit::Writes, 0, time,
              bytes / std::min(rates.writtenBytes, outside.l2Bytes));
}

double Multiprocessor::getBusyCycles(Unit unit) const {
  double total = 0;
  for (const Queue &queue : queues[static_cast<size_t>(unit)])
    total += queue.busy;
  return unit < Unit::Shared ? total / Rates::kPartitions : total;
}
