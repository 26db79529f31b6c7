//===- LayoutTest.cpp - The laws of the layout library --------------------===//

#include "Layout/Boxes.h"
#include "Layout/Exchange.h"
#include "Target/MatrixInstruction.h"
#include "llvm/Support/MathExtras.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

using namespace heddle;

namespace {
class LayoutTest : public ::testing::Test {
protected:
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random() % choices.size()];
  }
  Coord pickShape() {
    return {pick<int64_t>({1, 8, 16, 48, 64, 96}),
            pick<int64_t>({2, 16, 24, 32, 64, 192})};
  }
  LinearMap pickMap(unsigned bits) {
    LinearMap map;
    for (unsigned bit = 0; bit < bits; ++bit)
      map.append(random() % (1U << bits));
    return map;
  }

  std::mt19937 random{1};
};
} // namespace

/// Every element is held, each by as many threads as the zero bases say, and
/// getRegister undoes getPosition.
static void expectCoversTile(const RegisterLayout &layout) {
  std::vector<int> holders(layout.shape.product());
  LinearMap threads = layout.getThreads();
  for (int64_t reg = 0; reg < layout.getNumRegisters(); ++reg) {
    ASSERT_EQ(layout.getRegister(layout.getPosition(reg)), reg);
    for (int64_t thread = 0; thread < 1 << threads.getNumBits(); ++thread) {
      Coord at = layout.getPosition(reg, thread);
      ASSERT_TRUE(at.row < layout.shape.row && at.col < layout.shape.col);
      ++holders[at.row * layout.shape.col + at.col];
    }
  }
  int copies = 1 << llvm::popcount(threads.getIgnoredInputs());
  EXPECT_EQ(holders, std::vector<int>(holders.size(), copies));
}

TEST_F(LayoutTest, CompositionAppliesOneMapAfterTheOther) {
  for (int trial = 0; trial < 50; ++trial) {
    LinearMap f = pickMap(6), g = pickMap(6);
    for (uint32_t x = 0; x < 64; ++x)
      ASSERT_EQ(f.compose(g)(x), f(g(x)));
  }
}

TEST_F(LayoutTest, RankCountsDistinctOutputs) {
  for (int trial = 0; trial < 200; ++trial) {
    LinearMap f = pickMap(5);
    std::set<uint32_t> outputs;
    for (uint32_t x = 0; x < 32; ++x)
      outputs.insert(f(x));
    ASSERT_EQ(outputs.size(), size_t{1} << f.getRank());
  }
}

TEST_F(LayoutTest, EveryConstructorCoversItsTile) {
  for (int trial = 0; trial < 60; ++trial) {
    BlockShape block{pick<int64_t>({32, 64}), pick<int64_t>({1, 2, 8})};
    expectCoversTile(RegisterLayout::getBlocked(pickShape(), pick({0, 1}),
                                                pick({1, 4, 8}), block));
    expectCoversTile(RegisterLayout::getTransposing(
        pickShape(), pick({0, 1}), pick({1, 4, 16}), pick({1, 4}),
        pick({8, 128}), block));
    RegisterLayout acc = RegisterLayout::getOuterProduct(pickShape(), block);
    expectCoversTile(acc);
    expectCoversTile(acc.withWholeDim(pick({0, 1}), pick({1, 8, 24})));
  }
  for (const MatrixInstruction &row : getMatrixInstructions()) {
    if (row.family != MatrixFamily::MmaSync)
      continue;
    expectCoversTile(RegisterLayout::getTiled(row.acc, {96, 192}, {2, 4}));
    expectCoversTile(RegisterLayout::getTiled(row.lhs, {96, 64}, {2, 4}, 1));
    expectCoversTile(RegisterLayout::getTiled(row.rhs, {64, 192}, {2, 4}, 0));
  }
}

/// Counts by brute force what getConflictDegree derives from ranks.
static int64_t countWorstBank(const SharedAccess &access,
                              const SharedLayout &shared, int64_t bytes) {
  std::map<int64_t, std::set<int64_t>> wordsByBank;
  int64_t laneBytes = access.width * bytes, worst = 0;
  for (int64_t lane = 0; lane < 128 / std::max<int64_t>(laneBytes, 4); ++lane) {
    int64_t first =
        shared.getOffset(Coord::unpack(access.addresses(lane))) * bytes;
    for (int64_t word = first / 4; word <= (first + laneBytes - 1) / 4;
         ++word) {
      wordsByBank[word % 32].insert(word);
      worst = std::max(worst, std::ssize(wordsByBank[word % 32]));
    }
  }
  return worst;
}

TEST_F(LayoutTest, SwizzlesPermuteAndRemoveConflicts) {
  int conflictedBefore = 0;
  for (const MatrixInstruction &row : getMatrixInstructions()) {
    // An i4 has a byte of its own in memory, so its fragment is not a run.
    if (row.family != MatrixFamily::MmaSync || row.lhs.getRunLength(1) > 4)
      continue;
    int64_t bytes =
        row.lhsType == Scalar::F64 ? 8 : 4 / row.lhs.getRunLength(1);
    for (int trial = 0; trial < 24; ++trial) {
      bool isRhs = trial % 2;
      unsigned minor = trial / 2 % 2;
      Coord shape{pick<int64_t>({64, 128, 192}),
                  pick<int64_t>({32, 64, 128}) * 2 /
                      std::min<int64_t>(bytes, 4)};
      shape.col = std::max(shape.col, row.getK());
      if (isRhs)
        std::swap(shape.row, shape.col);
      std::array<SharedTransfer, 2> transfers = {
          {{RegisterLayout::getBlocked(shape, minor, 16 / bytes, {32, 4})},
           {RegisterLayout::getTiled(isRhs ? row.rhs : row.lhs, shape, {2, 2},
                                     !isRhs),
            true}}};
      SharedLayout plain{shape, minor};
      SharedLayout swizzled = chooseSwizzle(plain, transfers, bytes);
      SCOPED_TRACE(row.getName() + " trial " + std::to_string(trial));

      std::set<int64_t> offsets;
      for (int64_t i = 0; i < shape.product(); ++i)
        offsets.insert(swizzled.getOffset({i / shape.col, i % shape.col}));
      ASSERT_EQ(std::ssize(offsets), shape.product());
      ASSERT_EQ(*offsets.rbegin(), shape.product() - 1);

      for (const SharedTransfer &transfer : transfers) {
        SharedAccess before = planSharedAccess(transfer, plain, bytes);
        SharedAccess after = planSharedAccess(transfer, swizzled, bytes);
        EXPECT_EQ(after.kind, before.kind);
        EXPECT_EQ(after.width, before.width);
        EXPECT_EQ(getConflictDegree(before, plain, bytes),
                  countWorstBank(before, plain, bytes));
        EXPECT_EQ(countWorstBank(after, swizzled, bytes), 1);
        conflictedBefore += countWorstBank(before, plain, bytes) > 1;
      }
    }
  }
  EXPECT_GT(conflictedBefore, 100);
}

TEST_F(LayoutTest, ExchangeMovesEachElementInOneRound) {
  const MatrixInstruction &row = getMatrixInstructions().front();
  for (int trial = 0; trial < 40; ++trial) {
    Coord shape{pick<int64_t>({32, 96, 128}), pick<int64_t>({16, 64, 192})};
    RegisterLayout source = RegisterLayout::getTiled(row.acc, shape, {2, 2});
    Exchange plan(source, pick({0, 1}), pick({1, 4}), 4,
                  pick({1, 8192, 1 << 20}));
    expectCoversTile(plan.result);
    for (const auto &[slice, whole] :
         {std::pair(plan.slicing.getSlice(), source),
          std::pair(plan.read, plan.result)}) {
      ASSERT_EQ(slice.getNumRegisters() * plan.slicing.getNumRounds(),
                whole.getNumRegisters());
      for (int64_t round = 0; round < plan.slicing.getNumRounds(); ++round) {
        for (int64_t reg = 0; reg < slice.getNumRegisters(); ++reg) {
          int64_t thread = static_cast<int64_t>(random() % 128);
          int64_t wholeReg = whole.getRegister(
              plan.slicing.getTilePosition(slice.getPosition(reg), round));
          ASSERT_EQ(whole.getPosition(wholeReg, thread),
                    plan.slicing.getTilePosition(slice.getPosition(reg, thread),
                                                 round));
        }
      }
    }
  }
}

TEST_F(LayoutTest, BoxesCoverTheirTileOnce) {
  for (int trial = 0; trial < 100; ++trial) {
    Coord shape{pick<int64_t>({8, 64, 200, 320}),
                pick<int64_t>({8, 48, 64, 512})};
    auto minor = pick<unsigned>({0, 1});
    auto blocks = pick<int64_t>({1, 2, 4});
    auto layout = SharedLayout::getPanelled(
        shape, minor, SharedLayout::getWidestPanel(shape[minor], 2), 2);
    std::optional<BoxSplit> split = BoxSplit::get(layout, blocks, trial % 2);
    ASSERT_TRUE(split || blocks > 1);
    if (!split)
      continue;
    // Each box is one run of shared memory, and they meet end to end.
    std::set<int64_t> starts;
    for (int64_t block = 0; block < blocks; ++block)
      for (Coord origin : split->origins)
        starts.insert(layout.getOffset(origin) +
                      block * layout.getOffset(split->step));
    int64_t end = 0;
    for (int64_t start : starts)
      ASSERT_EQ(start, std::exchange(end, end + split->box.product()));
    EXPECT_EQ(end, shape.product());
    EXPECT_LE(split->box[1 - minor], BoxSplit::kMaxBoxSide);
  }
}

TEST_F(LayoutTest, StagingSendsEachElementOnceWithoutConflicts) {
  const MatrixInstruction &row = *lookupMatrixInstruction("m64k16.f16.f16.f32");
  for (int trial = 0; trial < 40; ++trial) {
    Coord shape{pick<int64_t>({128, 256, 384}), pick<int64_t>({16, 96, 256})};
    auto bytes = pick<int64_t>({2, 4});
    Staging plan(RegisterLayout::getTiled(row.acc, shape, {2, 1}), pick({0, 1}),
                 bytes, pick({8192, 32768}));
    std::set<uint32_t> sent;
    for (int64_t round = 0; round < plan.getNumRounds(); ++round) {
      for (Coord origin : getBoxOrigins(plan.buffer.shape, plan.box)) {
        Coord first = plan.getTilePosition(origin, round);
        Coord corner{plan.box.row - 1, plan.box.col - 1};
        ASSERT_EQ(plan.getTilePosition(origin + corner, round), first + corner);
        sent.insert(first.pack());
      }
    }
    EXPECT_EQ(std::ssize(sent) * plan.box.product(), shape.product());
    const RegisterLayout &slice = plan.slicing.getSlice();
    SharedAccess access = swapAwayConflicts(
        planSharedAccess({slice, bytes == 2}, plan.buffer, bytes), slice,
        plan.buffer, bytes);
    EXPECT_EQ(countWorstBank(access, plan.buffer, bytes), 1)
        << "trial " << trial;
  }
}
