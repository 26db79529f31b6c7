//===- InstructionCounter.cpp - Counting instructions and bank conflicts --===//

#include "Simulator/Machine/InstructionCounter.h"

#include "Simulator/Machine/BankConflicts.h"
#include "llvm/Support/FormatVariadic.h"

#include "llvm/ADT/STLExtras.h"
#include <algorithm>
#include <bit>

using namespace heddle::sim;

InstructionCounter::InstructionCounter(const Kernel &kernel, const Chip &chip,
                                       uint64_t warps)
    : kernel(kernel), chip(chip), lanes(chip.lanesPerWarp), warps(warps),
      executions(kernel.sites.size() * warps), totals(kernel.sites.size()),
      moved(kernel.sites.size()) {}

void InstructionCounter::addLane(uint32_t site, unsigned thread,
                                 uint32_t sharedAddress,
                                 std::optional<Sectors> sectors) {
  uint64_t lane = thread & (lanes - 1);
  uint32_t key = site * warps + (thread >> std::countr_zero(lanes));
  Executions &record = executions[key];
  if (!std::exchange(record.isListed, true))
    listed.push_back(key);
  uint64_t nth = record.counts[lane]++;
  if (sectors) {
    // A lane far ahead of the others is counted alone, to bound the memory.
    constexpr size_t kMaxAhead = 1 << 20;
    record.sectors.resize(lanes);
    record.sectors[lane].push_back(*sectors);
    if (record.sectors[lane].size() == kMaxAhead)
      countSectors(key);
  }
  if (!sharedAddress)
    return;
  if (record.addresses.size() <= nth * lanes)
    record.addresses.resize((nth + 1) * lanes);
  record.addresses[nth * lanes + lane] = sharedAddress;
}

void InstructionCounter::addToRequest(std::optional<Sectors> sectors) {
  for (uint64_t i = 0; sectors && i <= sectors->hasSecond; ++i)
    if (request.empty() || request.back() != sectors->first + i)
      request.push_back(sectors->first + i);
}

void InstructionCounter::countRequest(bool reads, bool writes) {
  if (!llvm::is_sorted(request)) {
    llvm::sort(request);
    request.erase(llvm::unique(request), request.end());
  }
  for (uint64_t sector : request) {
    size_t region = sector >> Sectors::kRegionShift;
    traffic.resize(std::max(traffic.size(), region + 1));
    traffic[region] += {reads * Sectors::kBytes, writes * Sectors::kBytes};
  }
}

void InstructionCounter::endCopy(unsigned thread, bool reads, bool writes) {
  countRequest(reads, writes);
  if (trace)
    trace->getEvent(thread).globalBytes +=
        trace->request(thread, request, writes, /*usesL1=*/false).first;
  request.clear();
}

void InstructionCounter::endAccess(uint32_t site, unsigned thread, bool reads,
                                   bool writes) {
  constexpr uint32_t kUncachedCopyBytes = 16;
  countRequest(reads, writes);
  if (trace) {
    const Site &access = kernel.sites[site];
    bool usesL1 = !writes && !access.isAtomic &&
                  (access.kind != Site::Kind::AsyncCopy ||
                   access.bytes < kUncachedCopyBytes);
    auto [bytes, lines] = trace->request(thread, request, writes, usesL1);
    Trace::Demand &demand = trace->warps[thread / lanes].demands[site];
    demand.globalBytes += bytes;
    demand.lines += lines;
    demand.unreadBytes += usesL1 ? 0 : lines * Sectors::kLineBytes - bytes;
    demand.writes = writes;
  }
  request.clear();
}

void InstructionCounter::countSectors(uint32_t key) {
  Executions &record = executions[key];
  Site::Kind kind = kernel.sites[key / warps].kind;
  for (size_t nth = 0;; ++nth) {
    for (const std::vector<Sectors> &lane : record.sectors)
      if (nth < lane.size())
        addToRequest(lane[nth]);
    if (request.empty())
      break;
    endAccess(key / warps, key % warps * lanes, kind != Site::Kind::Store,
              kind == Site::Kind::Store || kind == Site::Kind::Update);
  }
  for (std::vector<Sectors> &lane : record.sectors)
    lane.clear();
}

void InstructionCounter::addSharedAccess(uint32_t site, unsigned thread,
                                         uint64_t bytes, uint64_t conflicts) {
  bankConflicts += conflicts;
  if (!trace)
    return;
  Trace::Demand &demand = trace->warps[thread / lanes].demands[site];
  demand.sharedBytes += bytes;
  demand.conflicts += conflicts;
}

void InstructionCounter::flush() {
  for (uint32_t key : listed) {
    Executions &record = executions[key];
    const Site &site = kernel.sites[key / warps];
    uint64_t pieces = site.pieceBytes ? site.bytes / site.pieceBytes : 1;
    totals[key / warps][!record.addresses.empty()] +=
        pieces * std::ranges::max(record.counts);
    // Each piece is the first, shifted, and so conflicts as much.
    for (size_t first = 0; first < record.addresses.size(); first += lanes)
      addSharedAccess(
          key / warps, key % warps * lanes, lanes * site.bytes,
          pieces * countBankConflicts(chip, {&record.addresses[first], lanes},
                                      site.pieceBytes,
                                      site.kind != Site::Kind::Load));
    countSectors(key);
    record.counts = {};
    record.addresses.clear();
    record.isListed = false;
  }
  listed.clear();
}

void InstructionCounter::addTo(Report &report,
                               llvm::ArrayRef<uint64_t> buffers) const {
  for (auto [buffer, bytes] : llvm::zip(buffers, traffic))
    report.trafficByBuffer[buffer] += bytes;
  report.bankConflicts += bankConflicts;
  for (size_t index = 0; index < kernel.sites.size(); ++index) {
    const Site &site = kernel.sites[index];
    for (bool isShared : {false, true}) {
      uint64_t read = moved[index][2 * size_t{isShared}],
               written = moved[index][2 * size_t{isShared} + 1];
      if (uint32_t width = std::max(site.pieceBytes, 1U); read + written)
        (isShared ? report.shared : report.global)
            .merge({read,
                    written,
                    {{width, (read + written + width - 1) / width}}});

      uint64_t count = totals[index][isShared];
      if (!count || site.name.empty())
        continue;
      std::string name = site.name;
      if (site.kind <= Site::Kind::Update)
        name += llvm::formatv(".{0}.b{1}",
                              isShared                      ? "shared"
                              : site.space == Space::Buffer ? "buffer"
                                                            : "global",
                              8 * site.pieceBytes);
      report.instructions[name] += count;
      using enum Site::Kind;
      if (llvm::is_contained({Barrier, ClusterWait, MbarrierWait}, site.kind))
        report.barriers += count;
      if (site.isProduct())
        report.matrixInstructions += count;
    }
  }
}
