//===- MachineTest.cpp - The simulator's rules ----------------------------===//

#include "Simulator/Machine/BankConflicts.h"
#include "Simulator/Machine/Device.h"
#include "Simulator/Machine/MatrixUnit.h"
#include "Simulator/Machine/Shadow.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

using namespace heddle::sim;

static uint64_t countAtStride(uint32_t stride, uint32_t bytes) {
  std::array<uint32_t, 32> addresses;
  for (uint32_t lane = 0; lane < 32; ++lane)
    addresses[lane] = 4096 + lane * stride;
  return countBankConflicts(addresses, bytes);
}

TEST(BankConflicts, FollowTheGroupsThatLanesAreServedIn) {
  EXPECT_EQ(countAtStride(4, 4), 0U);
  EXPECT_EQ(countAtStride(0, 4), 0U);
  EXPECT_EQ(countAtStride(2, 2), 0U);
  EXPECT_EQ(countAtStride(8, 4), 1U);
  EXPECT_EQ(countAtStride(128, 4), 31U);
  EXPECT_EQ(countAtStride(132, 4), 0U);
  EXPECT_EQ(countAtStride(8, 8), 0U);
  EXPECT_EQ(countAtStride(16, 8), 2U);
  EXPECT_EQ(countAtStride(16, 16), 0U);
  EXPECT_EQ(countAtStride(128, 16), 4U * 7);
}

TEST(Shadow, FindsTheFirstRaceThatAFullHistoryWould) {
  std::mt19937 random(1);
  int races = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    Shadow shadow{};
    std::vector<std::pair<Access, bool>> history;
    std::array<uint32_t, 3> epochs = {1, 1, 1};
    for (int step = 0; step < 12; ++step) {
      uint32_t block = random() % 8 ? 0 : random() % 3;
      epochs[block] += random() % 2;
      Access access{block, epochs[block], 0,
                    static_cast<uint16_t>(random() % 3), false};
      bool writes = random() % 4 == 0;
      bool isRace = std::ranges::any_of(history, [&](const auto &earlier) {
        return (writes || earlier.second) && !earlier.first.precedes(access);
      });
      Access rival = writes ? shadow.addWrite(access) : shadow.addRead(access);
      ASSERT_EQ(static_cast<bool>(rival), isRace) << "trial " << trial;
      if (isRace) {
        ++races;
        break;
      }
      history.emplace_back(access, writes);
    }
  }
  EXPECT_GT(races, 1000);
}

TEST(MatrixUnit, IntegersWrapUnlessAskedToSaturate) {
  for (bool saturates : {false, true}) {
    // A lane has two words of A, one of B and four of C.
    std::array<std::array<int32_t, 7>, kWarpLanes> words;
    LanePointers lanes;
    for (int lane = 0; lane < kWarpLanes; ++lane) {
      words[lane].fill(INT32_MAX);
      std::fill_n(words[lane].begin(), 3, 0x01010101);
      lanes[lane] = reinterpret_cast<std::byte *>(words[lane].data());
    }
    runMma({16, 16, Element::S8, Element::S8, Element::S32, saturates}, lanes);
    EXPECT_EQ(words[5][0], saturates ? INT32_MAX : INT32_MIN + 15);
  }
}

TEST(Sampling, KeepsBothEndsAndStaysSmall) {
  for (uint64_t total : {1, 5, 1024, 100003}) {
    std::vector<uint64_t> sample = sampleBlocks(total, 1.0 / 64);
    EXPECT_EQ(sample.front(), 0U);
    EXPECT_EQ(sample.back(), total - 1);
    EXPECT_LE(sample.size(), total / 64 + 12);
    EXPECT_EQ(std::ranges::adjacent_find(sample, std::greater_equal()),
              sample.end());
  }
}
