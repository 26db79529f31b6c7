//===- BankConflicts.cpp - The cost of a shared access --------------------===//

#include "Simulator/Machine/BankConflicts.h"

#include <algorithm>
#include <array>

using namespace heddle;

static constexpr uint32_t kMaxBanks = 64, kWordBytes = 4;

/// A group takes a cycle for each distinct word that it wants from one bank.
static uint64_t countExtraCycles(std::span<const uint32_t> group,
                                 uint32_t banks) {
  // Accesses are aligned and equally wide, so their first words tell it all.
  std::array<uint32_t, kMaxBanks> words;
  std::array<uint8_t, kMaxBanks> cycles{};
  uint32_t *end = words.data();
  uint8_t most = 1;
  for (uint32_t address : group) {
    uint32_t word = address / kWordBytes;
    uint8_t &taken = cycles[word & (banks - 1)];
    if (!address || (taken && std::find(words.data(), end, word) != end))
      continue;
    *end++ = word;
    most = std::max(most, ++taken);
  }
  return most - 1;
}

uint64_t sim::countBankConflicts(const Chip &chip,
                                 std::span<const uint32_t> addresses,
                                 uint32_t bytesPerLane, bool writes) {
  bool isCdna4 = chip.generation == AmdGeneration::Cdna4;
  uint32_t banks = isCdna4 ? 64 : 32;
  size_t groupSize =
      (writes ? 32 : banks) * kWordBytes / std::max(bytesPerLane, kWordBytes);

  // CDNA serves 16-byte reads in groups of quads that are not consecutive.
  // These list each half-wave's quads in the order served.
  std::array<uint32_t, kMaxBanks> served;
  if (chip.isCdna() && !writes && bytesPerLane == 16) {
    constexpr std::array<size_t, 8> kOfCdna3 = {0, 5, 1, 4, 2, 7, 3, 6},
                                    kOfCdna4 = {0, 3, 5, 6, 1, 2, 4, 7};
    for (size_t lane = 0; lane < served.size(); ++lane)
      served[lane] =
          addresses[lane / 32 * 32 +
                    4 * (isCdna4 ? kOfCdna4 : kOfCdna3)[lane / 4 % 8] +
                    lane % 4];
    addresses = served;
  }
  uint64_t extra = 0;
  for (size_t first = 0; first < addresses.size(); first += groupSize)
    extra += countExtraCycles(
        addresses.subspan(first, std::min(groupSize, addresses.size() - first)),
        banks);
  return extra;
}
