//===- Reorder.cpp - The order that an assembler might choose -------------===//

#include "Simulator/Timeline/Reorder.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <set>

using namespace heddle::sim;
using llvm::ArrayRef;

/// How far ahead it looks. Registers keep an assembler from looking further.
static constexpr unsigned kWindow = 96;
/// A branch over so few instructions becomes their predicate.
static constexpr unsigned kMaxPredicated = 16;

namespace {
struct Node {
  /// Each with whether it needs the result, or only has to come later.
  llvm::SmallVector<std::pair<uint32_t, bool>> successors;
  unsigned predecessors = 0;
  /// The machine instructions before it in the source; for a load from shared
  /// memory, those before its first use.
  unsigned position = 0;
  double earliest = 0;
};

/// The latest uses of one register, or of one memory.
struct Uses {
  std::optional<uint32_t> writer;
  llvm::SmallVector<uint32_t> readers;
};
} // namespace

static std::vector<Node> findDependences(ArrayRef<Operation> operations,
                                         ArrayRef<uint32_t> region) {
  std::vector<Node> nodes(region.size());
  llvm::DenseMap<Slot, Uses> slots;
  std::array<Uses, 2> memories;
  unsigned position = 0;
  for (uint32_t place = 0; place < region.size(); ++place) {
    const Operation &operation = operations[region[place]];
    nodes[place].position = position;
    position += !operation.isFree();
    auto follow = [&](uint32_t earlier, bool needsResult) {
      if (earlier == place)
        return;
      nodes[earlier].successors.emplace_back(place, needsResult);
      ++nodes[place].predecessors;
    };
    auto read = [&](Uses &uses, bool needsResult) {
      if (uses.writer)
        follow(*uses.writer, needsResult);
      uses.readers.push_back(place);
    };
    auto write = [&](Uses &uses) {
      read(uses, false);
      for (uint32_t reader : uses.readers)
        follow(reader, false);
      uses = {place};
    };
    for (Slot slot : operation.reads)
      read(slots[slot], true);
    for (Slot slot : operation.writes)
      write(slots[slot]);
    for (auto [bit, uses] : llvm::enumerate(memories)) {
      if (operation.writesMemory >> bit & 1)
        write(uses);
      else if (operation.readsMemory >> bit & 1)
        read(uses, false);
    }
  }
  for (auto [node, instruction] : llvm::zip(nodes, region)) {
    if (operations[instruction].readsMemory != Operation::kShared ||
        operations[instruction].writesMemory)
      continue;
    // Its results may first pass through moves.
    const Node *user = &node;
    for (bool goesOn = true; goesOn;) {
      const auto *next = llvm::find_if(user->successors,
                                       [](auto edge) { return edge.second; });
      if (next == user->successors.end())
        break;
      user = &nodes[next->first];
      goesOn = operations[region[next->first]].isFree();
    }
    node.position = user->position;
  }
  return nodes;
}

std::vector<uint32_t> Reorderer::schedule(ArrayRef<uint32_t> region) const {
  std::vector<Node> nodes = findDependences(operations, region);
  auto comesFirst = [&](uint32_t a, uint32_t b) {
    return std::pair(nodes[a].position, a) < std::pair(nodes[b].position, b);
  };
  std::set<uint32_t, decltype(comesFirst)> ready(comesFirst);
  for (auto [place, node] : llvm::enumerate(nodes))
    if (!node.predecessors)
      ready.insert(place);
  std::array<double, kUnits> freeFrom{};
  std::vector<uint32_t> order;
  for (double now = 0; !ready.empty();) {
    // The one that can start soonest, and of those the first.
    uint32_t best = *ready.begin();
    double start = INFINITY;
    for (uint32_t place : ready) {
      if (start <= now ||
          nodes[place].position > nodes[*ready.begin()].position + kWindow)
        break;
      const Operation &operation = operations[region[place]];
      double own =
          operation.isFree()
              ? now
              : std::max({now, nodes[place].earliest,
                          freeFrom[static_cast<size_t>(operation.unit)]});
      if (own < start)
        std::tie(start, best) = std::pair(own, place);
    }
    ready.erase(best);
    order.push_back(best);
    const Operation &operation = operations[region[best]];
    double done = nodes[best].earliest;
    if (!operation.isFree()) {
      // A warp does not wait for a wgmma until it says so.
      bool isQueued = operation.sharedCycles > 0;
      now = start + operation.issues;
      done = isQueued ? now : start + operation.cycles + operation.latency;
      freeFrom[static_cast<size_t>(operation.unit)] =
          isQueued ? now
                   : start + std::max(operation.cycles, operation.spacing);
    }
    for (auto [place, needsResult] : nodes[best].successors) {
      if (needsResult)
        nodes[place].earliest = std::max(nodes[place].earliest, done);
      if (!--nodes[place].predecessors)
        ready.insert(place);
    }
  }
  return order;
}

void Reorderer::reorderRegion(llvm::MutableArrayRef<Trace::Step> steps) {
  if (steps.size() < 2)
    return;
  std::vector<uint32_t> region;
  for (Trace::Step step : steps)
    region.push_back(step.instruction);
  auto [entry, isNew] = orders.try_emplace(std::move(region));
  if (isNew)
    entry->second = schedule(entry->first);
  std::vector<Trace::Step> before(steps.begin(), steps.end());
  for (auto [step, place] : llvm::zip_equal(steps, entry->second))
    step = before[place];
}

void Reorderer::reorder(std::vector<Trace::Step> &steps) {
  size_t first = 0;
  for (size_t last = 0; last < steps.size(); ++last) {
    uint32_t own = steps[last].instruction;
    bool jumps = last + 1 == steps.size() ||
                 steps[last + 1].instruction <= own ||
                 (operations[own].isBranch &&
                  steps[last + 1].instruction > own + kMaxPredicated);
    steps[last].jumps = jumps;
    if (!jumps && !operations[own].isFence)
      continue;
    reorderRegion(llvm::MutableArrayRef(steps).slice(first, last - first));
    first = last + 1;
  }
}
