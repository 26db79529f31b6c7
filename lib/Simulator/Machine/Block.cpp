//===- Block.cpp - Running the threads of one block -----------------------===//

#include "Simulator/Machine/Block.h"

#include "Simulator/Machine/BankConflicts.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <cstring>

using namespace heddle::sim;
using llvm::formatv;

__attribute__((tls_model("initial-exec"))) static thread_local Block *current;

Block &Block::getCurrent() { return *current; }

Block::Block(Launch &launch)
    : launch(launch), kernel(launch.kernel), threads(getVolume(launch.block)),
      warps((threads.size() + launch.lanesPerWarp - 1) / launch.lanesPerWarp),
      issues(kernel.sites.size() * warps.size()),
      issueTotals(kernel.sites.size()) {
  for (const SharedVariable &variable : kernel.shared) {
    uint64_t bytes =
        variable.bytes ? variable.bytes : launch.dynamicSharedBytes;
    uint64_t granules = bytes / kernel.sharedGranule + 1;
    shared.push_back(
        {variable.getAddress(shared.size()), std::vector<std::byte>(bytes),
         std::vector<Shadow>(granules), std::vector<uint8_t>(granules)});
  }
}

void Block::run(uint64_t blockIndex) {
  current = this;
  index = blockIndex;
  epoch = 1;
  barrierArrivals = 0;
  std::ranges::fill(warps, Warp());
  for (SharedMemory &memory : shared) {
    std::ranges::fill(memory.data, std::byte{0xFF});
    std::ranges::fill(memory.shadow, Shadow{});
    std::ranges::fill(memory.isPending, 0);
  }
  for (unsigned id = threads.size(); id-- > 0;) {
    Thread &thread = threads[id];
    thread.fiber.reset(runThread, id);
    thread.state = Thread::State::Ready;
    thread.copies.clear();
    thread.committedGroups = 0;
    ready.push_back(id);
  }
  running = ready.back();
  ready.pop_back();
  host.switchTo(threads[running].fiber);

  reportDivergence();
  countIssues();
  ++findings.blocksRun;
}

void Block::runThread() {
  Block &block = *current;
  block.kernel.entry(block.launch.arguments);
  block.suspend(Thread::State::Exited, 0);
}

void Block::suspend(Thread::State state, uint32_t site) {
  Thread &thread = threads[running];
  thread.state = state;
  thread.site = site;
  if (ready.empty()) {
    thread.fiber.switchTo(host);
    return;
  }
  // Last in, first out keeps one warp running, and its stacks in the cache.
  running = ready.back();
  ready.pop_back();
  thread.fiber.switchTo(threads[running].fiber);
}

uint32_t Block::readSpecial(Special special, unsigned dim) const {
  switch (special) {
  case Special::ThreadId:
    return delinearize(running, launch.block)[dim];
  case Special::BlockId:
    return delinearize(index, launch.grid)[dim];
  case Special::BlockSize:
    return launch.block[dim];
  case Special::GridSize:
    return launch.grid[dim];
  case Special::LaneId:
    return running % launch.lanesPerWarp;
  }
  llvm_unreachable("unknown special register");
}

void Block::meetBlock(uint32_t site) {
  noteIssue(site);
  threads[running].site = site;
  // Threads that arrive at different barriers stay there, and are reported.
  if (++barrierArrivals < threads.size() ||
      !std::ranges::all_of(
          threads, [&](Thread &t) { return t.site == site; })) {
    suspend(Thread::State::AtBarrier, site);
    return;
  }
  barrierArrivals = 0;
  ++epoch;
  countIssues();
  for (unsigned id = threads.size(); id-- > 0;)
    if (id != running)
      ready.push_back(id);
}

void Block::meetWarp(uint32_t site, std::byte *registers) {
  Warp &warp = warps[running / kWarpLanes];
  unsigned first = running / kWarpLanes * kWarpLanes;
  warp.registers[running - first] = registers;
  threads[running].site = site;
  if (++warp.arrivals < kWarpLanes ||
      !std::all_of(
          &threads[first], &threads[first] + kWarpLanes,
          [&](Thread &t) { return t.site == site; })) {
    suspend(Thread::State::AtWarp, site);
    return;
  }
  warp.arrivals = 0;
  runWarpInstruction(site, warp);
  for (unsigned id = first + kWarpLanes; id-- > first;)
    if (id != running)
      ready.push_back(id);
}

void Block::runWarpInstruction(uint32_t site, Warp &warp) {
  const Site &instruction = kernel.sites[site];
  ++issueTotals[site][0];
  if (instruction.kind == Site::Kind::Mma) {
    runMma(instruction.mma, warp.registers);
    return;
  }
  LanePointers rows;
  std::array<uint32_t, kWarpLanes> addresses;
  unsigned rowCount = 8 * instruction.count;
  for (unsigned lane = 0; lane < rowCount; ++lane) {
    uint64_t address = 0;
    std::memcpy(&address, warp.registers[lane], sizeof(address));
    Access access = makeAccess(site, running / kWarpLanes * kWarpLanes + lane);
    access.isWarpWide = true;
    rows[lane] = touchShared(access, address, Touch::Read);
    addresses[lane] = address;
  }
  findings.bankConflicts +=
      countBankConflicts({addresses.data(), rowCount}, instruction.bytes);
  runLoadMatrix(instruction.count, instruction.isTransposed, rows,
                warp.registers);
}

void Block::reportDivergence() {
  // A thread stuck in its warp is the reason that others wait at a barrier.
  for (Thread::State state :
       {Thread::State::AtWarp, Thread::State::AtBarrier}) {
    auto stuck = std::ranges::find(threads, state, &Thread::state);
    if (stuck == threads.end())
      continue;
    bool isWarp = state == Thread::State::AtWarp;
    unsigned id = stuck - threads.begin();
    unsigned absent = isWarp ? id / kWarpLanes * kWarpLanes : 0;
    while (absent < threads.size() && threads[absent].state == state &&
           threads[absent].site == stuck->site)
      ++absent;
    report(isWarp ? HazardKind::DivergentWarp : HazardKind::DivergentBarrier,
           stuck->site, id, [&] {
             std::string reason = "does not exist";
             if (absent < threads.size())
               reason = threads[absent].state == Thread::State::Exited
                            ? "has exited"
                            : "waits at " +
                                  kernel.sites[threads[absent].site].location;
             return formatv("waits at {0} for thread {1}, which {2}",
                            kernel.sites[stuck->site].name, absent, reason)
                 .str();
           });
    return;
  }
}

void Block::noteIssue(uint32_t site, uint32_t sharedAddress) {
  uint64_t lanes = launch.lanesPerWarp, lane = running & (lanes - 1);
  uint32_t key = site * warps.size() + (running >> std::countr_zero(lanes));
  Issues &record = issues[key];
  if (!std::exchange(record.isListed, true))
    listedIssues.push_back(key);
  uint64_t nth = record.counts[lane]++;
  if (!sharedAddress)
    return;
  if (record.addresses.size() <= nth * lanes)
    record.addresses.resize((nth + 1) * lanes);
  record.addresses[nth * lanes + lane] = sharedAddress;
}

void Block::countIssues() {
  uint64_t lanes = launch.lanesPerWarp;
  for (uint32_t key : listedIssues) {
    Issues &record = issues[key];
    uint32_t siteIndex = key / warps.size();
    const Site &site = kernel.sites[siteIndex];
    uint64_t pieces = site.pieceBytes ? site.bytes / site.pieceBytes : 1;
    issueTotals[siteIndex][!record.addresses.empty()] +=
        pieces * std::ranges::max(record.counts);
    // Each piece is the first, shifted, and so conflicts as much.
    for (size_t first = 0; first < record.addresses.size(); first += lanes)
      findings.bankConflicts +=
          pieces * countBankConflicts({&record.addresses[first], lanes},
                                      site.pieceBytes);
    record.counts = {};
    record.addresses.clear();
    record.isListed = false;
  }
  listedIssues.clear();
}

Report Block::takeReport() {
  for (size_t index = 0; index < kernel.sites.size(); ++index) {
    const Site &site = kernel.sites[index];
    for (bool isShared : {false, true}) {
      uint64_t count = issueTotals[index][isShared];
      if (!count)
        continue;
      std::string name = site.name;
      if (site.kind == Site::Kind::Load || site.kind == Site::Kind::Store)
        name += formatv(".{0}.b{1}", isShared ? "shared" : "global",
                        8 * site.pieceBytes);
      findings.instructions[name] += count;
    }
  }
  return std::move(findings);
}

std::string Block::describeThread(uint64_t block, unsigned thread) const {
  auto describe = [](uint64_t linear, Dim3 size) -> std::string {
    Dim3 id = delinearize(linear, size);
    if (size[1] * size[2] == 1)
      return std::to_string(linear);
    return formatv("({0}, {1}, {2})", id[0], id[1], id[2]);
  };
  return "thread " + describe(thread, launch.block) + " of block " +
         describe(block, launch.grid);
}

void Block::report(HazardKind kind, uint32_t site, unsigned thread,
                   llvm::function_ref<std::string()> describe) {
  if (reported.emplace(kind, site).second)
    findings.add({kind, kernel.sites[site].location,
                  formatv("in {0}, {1} {2}", kernel.name,
                          describeThread(index, thread), describe()),
                  index});
}
