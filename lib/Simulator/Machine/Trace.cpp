//===- Trace.cpp - What the warps of one cluster did ----------------------===//

#include "Simulator/Machine/Trace.h"

#include "Simulator/Machine/GlobalMemory.h"
#include "Simulator/Machine/InstructionCounter.h"
#include "llvm/ADT/STLExtras.h"

using namespace heddle::sim;

Trace::Trace(const Kernel &kernel, unsigned lanes, unsigned threads)
    : warps(threads / lanes), kernel(kernel), lanes(lanes), latest(threads) {}

void Trace::visit(unsigned thread, uint32_t place) {
  constexpr size_t kMaxSteps = 1 << 24;
  std::vector<Step> &steps = warps[thread / lanes].steps;
  uint32_t instruction = kernel.opInstructions[place];
  if (!steps.empty() && steps.back().instruction == instruction)
    return;
  if (steps.size() == kMaxSteps)
    throw RunError("a warp of " + kernel.getShortName() +
                   " runs over 2^24 instructions, too many to estimate");
  steps.push_back({instruction});
}

void Trace::enter(unsigned thread, uint32_t site) {
  latest[thread] = {site, ++executions[{thread, site}]};
  if (thread % lanes == 0)
    warps[thread / lanes].steps.back().execution = latest[thread].second;
}

Trace::Event &Trace::getEvent(unsigned thread) {
  auto [site, execution] = latest[thread];
  std::vector<Event> &events = warps[thread / lanes].events[site];
  events.resize(std::max<size_t>(events.size(), execution));
  return events[execution - 1];
}

Trace::Phase Trace::getPhase(const void *barrier, uint32_t round) {
  return phases
      .try_emplace({barrier, generations.lookup(barrier), round}, phases.size())
      .first->second;
}

void Trace::arrive(unsigned thread, const void *barrier, uint32_t round) {
  Phase phase = getPhase(barrier, round);
  if (Event &event = getEvent(thread);
      !llvm::is_contained(event.arrivals, phase))
    event.arrivals.push_back(phase);
}

void Trace::await(unsigned thread, const void *barrier, uint32_t round) {
  // Another lane may find a later round over.
  if (thread % lanes == 0)
    getEvent(thread).awaited = getPhase(barrier, round);
}

std::pair<uint64_t, uint64_t> Trace::request(unsigned thread,
                                             llvm::ArrayRef<uint64_t> sectors,
                                             bool writes, bool usesL1) {
  constexpr uint64_t kSectorsPerLine = Sectors::kLineBytes / Sectors::kBytes;
  uint64_t bytes = 0, lines = 0, line = UINT64_MAX;
  for (uint64_t sector : sectors) {
    lines += std::exchange(line, sector / kSectorsPerLine) !=
             sector / kSectorsPerLine;
    if (!usesL1 || cached.insert({thread / blockStride, sector}).second)
      bytes += Sectors::kBytes;
    if (!touched[writes].insert(sector).second)
      continue;
    size_t region = sector >> Sectors::kRegionShift;
    buffers.resize(std::max(buffers.size(), region + 1));
    (writes ? buffers[region].written : buffers[region].read) +=
        Sectors::kBytes;
  }
  return {bytes, lines};
}
