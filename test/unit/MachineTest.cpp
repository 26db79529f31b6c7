//===- MachineTest.cpp - The simulator's rules ----------------------------===//

#include "Simulator/Machine/BankConflicts.h"
#include "Simulator/Machine/Device.h"
#include "Simulator/Machine/Elements.h"
#include "Simulator/Machine/MatrixUnit.h"
#include "Simulator/Machine/Shadow.h"
#include "llvm/ADT/APFloat.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

using namespace heddle::sim;

static uint64_t countAtStride(uint32_t stride, uint32_t bytes) {
  std::array<uint32_t, 32> addresses;
  for (uint32_t lane = 0; lane < 32; ++lane)
    addresses[lane] = 4096 + lane * stride;
  return countBankConflicts(heddle::getChips().front(), addresses, bytes,
                            false);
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

/// Checks a shadow against a full history, with three threads in each of three
/// clusters that meet all together, or else two at a time.
static void checkShadow(bool meetsInPairs) {
  std::mt19937 random(1);
  int races = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    Shadow shadow{};
    std::vector<Access> moreReads, *more = meetsInPairs ? &moreReads : nullptr;
    std::vector<std::pair<Access, bool>> history;
    std::array<std::array<Times, 3>, 3> known;
    for (int step = 0; step < 12; ++step) {
      uint32_t cluster = meetsInPairs || random() % 8 ? 0 : random() % 3;
      std::array<Times, 3> &clocks = known[cluster];
      for (Agent from = 0; from < 3 && random() % 2; ++from) {
        Agent absent = meetsInPairs ? random() % 3 : 3;
        Times all;
        for (Agent thread = 0; thread < 3; ++thread) {
          if (thread != absent) {
            all.join(clocks[thread]);
            all.raise(thread, clocks[thread][thread] + 1);
          }
        }
        for (Agent thread = 0; thread < 3; ++thread)
          if (thread != absent)
            clocks[thread] = all;
      }
      Agent thread = random() % 3;
      Observer access{{.cluster = cluster,
                       .time = clocks[thread][thread] + 1,
                       .agent = thread,
                       .thread = thread},
                      &clocks[thread]};
      bool writes = access.isWrite = random() % 4 == 0;
      bool isRace = std::ranges::any_of(history, [&](const auto &earlier) {
        return (writes || earlier.second) && !access.follows(earlier.first);
      });
      Access rival =
          writes ? shadow.addWrite(access, more) : shadow.addRead(access, more);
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

TEST(Shadow, FindsTheFirstRaceThatAFullHistoryWould) {
  checkShadow(/*meetsInPairs=*/false);
  checkShadow(/*meetsInPairs=*/true);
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

TEST(Elements, EveryFp8HasItsValue) {
  using llvm::APFloat;
  for (auto [type, format] :
       {std::pair(Element::E4M3, &APFloat::Float8E4M3FN()),
        {Element::E5M2, &APFloat::Float8E5M2()}}) {
    for (unsigned bits = 0; bits < 256; ++bits) {
      float expected = APFloat(*format, llvm::APInt(8, bits)).convertToFloat();
      float actual = widenByte(type, bits);
      EXPECT_TRUE(actual == expected ||
                  (std::isnan(actual) && std::isnan(expected)))
          << bits;
    }
  }
}

TEST(Sampling, KeepsBothEndsAndStaysSmall) {
  for (uint64_t total : {1, 5, 1024, 100003}) {
    std::vector<uint64_t> sample = sampleBlocks(total, {1.0 / 64});
    EXPECT_EQ(sample.front(), 0U);
    EXPECT_EQ(sample.back(), total - 1);
    EXPECT_LE(sample.size(), total / 64 + 12);
    EXPECT_EQ(std::ranges::adjacent_find(sample, std::greater_equal()),
              sample.end());
  }
}
