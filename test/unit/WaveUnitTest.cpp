//===- WaveUnitTest.cpp - The simulator against AMD's manuals -------------===//

#include "Simulator/Machine/WaveUnit.h"
#include "Simulator/Machine/BankConflicts.h"
#include "Simulator/Machine/Elements.h"
#include "test/unit/AmdTables.h"
#include "llvm/ADT/APFloat.h"

#include <random>

using namespace heddle;
using namespace heddle::sim;
using llvm::APFloat;
using WaveTablesTest = test::VendorTableTest;

static uint64_t encode(Element type, int value) {
  using enum Element;
  if (type == S8 || type == S32)
    return value;
  APFloat number(type == F16        ? APFloat::IEEEhalf()
                 : type == BF16     ? APFloat::BFloat()
                 : type == F64      ? APFloat::IEEEdouble()
                 : type == E4M3     ? APFloat::Float8E4M3FN()
                 : type == E4M3Fnuz ? APFloat::Float8E4M3FNUZ()
                                    : APFloat::IEEEsingle(),
                 std::to_string(value));
  return number.bitcastToAPInt().getZExtValue();
}

static MmaForm getForm(const test::AmdTable &table) {
  using enum Element;
  const std::map<std::string, Element> elements = {
      {"f16", F16},
      {"bf16", BF16},
      {"xf32", TF32},
      {"f32", F32},
      {"f64", F64},
      {"i8", S8},
      {"iu8", S8},
      {"i32", S32},
      {"fp8", table.chip.name == "gfx942" ? E4M3Fnuz : E4M3}};
  Element input = elements.at(table.input);
  MmaForm form{table.side, table.depth, input, input,
               elements.at(table.accumulator)};
  form.unit = table.chip.name == "gfx1100"   ? MmaForm::Unit::WmmaOfRdna3
              : table.chip.name == "gfx1201" ? MmaForm::Unit::WmmaOfRdna4
                                             : MmaForm::Unit::Mfma;
  return form;
}

TEST_F(WaveTablesTest, EveryProductTakesFragmentsLaidOutByItsTable) {
  std::mt19937 random(1);
  for (const test::AmdTable &table : test::listAmdTables()) {
    MmaForm form = getForm(table);
    std::vector<test::TableRow> rows = readTable(table.name);
    size_t perLane = llvm::count_if(rows, [](const test::TableRow &row) {
      return row.operand == 'A' && row.numbers[0] == 0;
    });
    std::array<std::array<std::byte, 128>, kMaxLanes> bytes{};
    LanePointers lanes;
    for (auto [pointer, own] : llvm::zip(lanes, bytes))
      pointer = own.data();

    std::map<std::tuple<char, int, int>, int> values;
    for (const auto &[operand, n] : rows) {
      // Lanes that hold the same element get the same value.
      int value = values
                      .try_emplace({operand, n[2], n[3]},
                                   static_cast<int>(random() % 15) - 7)
                      .first->second;
      Element type = operand == 'D' ? form.c : form.a;
      uint64_t bits = encode(type, value);
      size_t start = perLane * getBytes(form.a) * std::min(operand - 'A', 2);
      std::memcpy(lanes[n[0]] + start + size_t(n[1]) * getBytes(type), &bits,
                  getBytes(type));
    }
    ASSERT_TRUE(runWaveProduct(form, lanes)) << table.name;
    for (const auto &[operand, n] : rows) {
      if (operand != 'D')
        continue;
      int sum = values[{'D', n[2], n[3]}];
      for (int k = 0; k < form.k; ++k)
        sum += values[{'A', n[2], k}] * values[{'B', k, n[3]}];
      uint64_t bits = encode(form.c, sum);
      ASSERT_EQ(std::memcmp(lanes[n[0]] + size_t(n[1]) * getBytes(form.c),
                            &bits, getBytes(form.c)),
                0)
          << table.name << " lane " << n[0] << " element " << n[1];
    }
  }
}

TEST(WaveUnit, WidensEveryFnuzByteAsLlvmDoes) {
  for (auto [type, semantics] :
       {std::pair(Element::E4M3Fnuz, &APFloat::Float8E4M3FNUZ()),
        {Element::E5M2Fnuz, &APFloat::Float8E5M2FNUZ()}}) {
    for (unsigned bits = 0; bits < 256; ++bits) {
      APFloat number(*semantics, llvm::APInt(8, bits));
      if (number.isNaN())
        EXPECT_TRUE(std::isnan(widenByte(type, bits)));
      else
        EXPECT_EQ(widenByte(type, bits), number.convertToFloat()) << bits;
    }
  }
}

/// Lanes `a` and `b` alone want different words of the same banks.
static bool areServedTogether(const char *chip, uint32_t bytes, bool writes,
                              int a, int b) {
  std::array<uint32_t, kMaxLanes> addresses{};
  addresses[a] = 1024;
  addresses[b] = 2048;
  return countBankConflicts(llvm::cantFail(lookupChip(chip)), addresses, bytes,
                            writes);
}

static std::vector<int> getFirstGroup(const char *chip, uint32_t bytes,
                                      bool writes = false) {
  std::vector<int> lanes = {0};
  for (int lane = 1; lane < kMaxLanes; ++lane)
    if (areServedTogether(chip, bytes, writes, 0, lane))
      lanes.push_back(lane);
  return lanes;
}

TEST(WaveUnit, BanksServeLanesInAmdsGroups) {
  EXPECT_EQ(getFirstGroup("gfx942", 4).size(), 32U);
  EXPECT_EQ(getFirstGroup("gfx942", 8).size(), 16U);
  EXPECT_EQ(getFirstGroup("gfx942", 16),
            (std::vector{0, 1, 2, 3, 20, 21, 22, 23}));
  EXPECT_EQ(getFirstGroup("gfx942", 16, true),
            (std::vector{0, 1, 2, 3, 4, 5, 6, 7}));
  EXPECT_EQ(getFirstGroup("gfx950", 4).size(), 64U);
  EXPECT_EQ(getFirstGroup("gfx950", 8).size(), 32U);
  EXPECT_EQ(getFirstGroup("gfx950", 16),
            (std::vector{0, 1, 2, 3, 12, 13, 14, 15, 20, 21, 22, 23, 24, 25, 26,
                         27}));
}
