//===- BankConflicts.cpp - The cost of a shared access --------------------===//

#include "Simulator/Machine/BankConflicts.h"

#include <algorithm>
#include <array>

static constexpr uint32_t kBanks = 32, kWordBytes = 4;

/// A group takes a cycle for each distinct word that it wants from one bank.
static uint64_t countExtraCycles(std::span<const uint32_t> group) {
  // Accesses are aligned and equally wide, so their first words tell it all.
  std::array<uint32_t, kBanks> words;
  std::array<uint8_t, kBanks> cycles{};
  uint32_t *end = words.data();
  uint8_t most = 1;
  for (uint32_t address : group) {
    uint32_t word = address / kWordBytes;
    uint8_t &taken = cycles[word % kBanks];
    if (!address || (taken && std::find(words.data(), end, word) != end))
      continue;
    *end++ = word;
    most = std::max(most, ++taken);
  }
  return most - 1;
}

uint64_t heddle::sim::countBankConflicts(std::span<const uint32_t> addresses,
                                         uint32_t bytesPerLane) {
  size_t groupSize = kBanks * kWordBytes / std::max(bytesPerLane, kWordBytes);
  uint64_t extra = 0;
  for (size_t first = 0; first < addresses.size(); first += groupSize)
    extra += countExtraCycles(addresses.subspan(
        first, std::min(groupSize, addresses.size() - first)));
  return extra;
}
