//===- MachineTablesTest.cpp - The simulator against the vendor -----------===//

#include "Simulator/Machine/Elements.h"
#include "Simulator/Machine/MatrixUnit.h"
#include "Simulator/Machine/TensorMap.h"
#include "Simulator/Machine/WarpgroupUnit.h"
#include "test/unit/VendorTables.h"
#include "llvm/ADT/APFloat.h"

#include <cstring>
#include <map>
#include <random>

using namespace heddle::sim;
using MachineTablesTest = heddle::test::VendorTableTest;

namespace {
struct WarpRegisters {
  WarpRegisters() {
    for (int lane = 0; lane < kWarpLanes; ++lane)
      pointers[lane] = bytes[lane].data();
  }
  std::array<std::array<std::byte, 64>, kWarpLanes> bytes{};
  LanePointers pointers{};
};
} // namespace

static uint64_t encode(Element type, int value) {
  using enum Element;
  using llvm::APFloat;
  if (type == S8 || type == U8 || type == S32)
    return value;
  APFloat number(type == F16    ? APFloat::IEEEhalf()
                 : type == BF16 ? APFloat::BFloat()
                 : type == F64  ? APFloat::IEEEdouble()
                                : APFloat::IEEEsingle(),
                 std::to_string(value));
  return number.bitcastToAPInt().getZExtValue();
}

TEST_F(MachineTablesTest, MmaMultipliesFragmentsLaidOutByTheTables) {
  using enum Element;
  const std::vector<std::pair<std::string, MmaForm>> forms = {
      {"m16n8k16_f16", {16, 16, F16, F16, F32}},
      {"m16n8k16_f16", {16, 16, F16, F16, F16}},
      {"m16n8k8_f16", {16, 8, F16, F16, F32}},
      {"m16n8k16_bf16", {16, 16, BF16, BF16, F32}},
      {"m16n8k8_bf16", {16, 8, BF16, BF16, F32}},
      {"m16n8k8_tf32", {16, 8, TF32, TF32, F32}},
      {"m16n8k4_tf32", {16, 4, TF32, TF32, F32}},
      {"m16n8k32_s8", {16, 32, S8, S8, S32}},
      {"m16n8k16_s8", {16, 16, S8, U8, S32}},
      {"m8n8k4_f64", {8, 4, F64, F64, F64}}};
  std::mt19937 random(1);
  for (const auto &[name, form] : forms) {
    ASSERT_TRUE(isModelled(form)) << name;
    std::vector<heddle::test::TableRow> table = readTable("sm80/mma_" + name);
    size_t inputBytes = getBytes(form.a);
    std::map<char, size_t> start = {
        {'A', 0},
        {'B', inputBytes * form.m * form.k / 32},
        {'D', inputBytes * (form.m + 8) * form.k / 32}};
    std::map<std::tuple<char, int, int>, int> values;
    WarpRegisters warp;
    for (const auto &[operand, n] : table) {
      Element type = operand == 'A' ? form.a : operand == 'B' ? form.b : form.c;
      int value = static_cast<int>(random() % 15) + (type == U8 ? 200 : -7);
      values[{operand, n[2], n[3]}] = value;
      uint64_t bits = encode(type, value);
      std::memcpy(warp.pointers[n[0]] + start[operand] +
                      size_t(n[1]) * getBytes(type),
                  &bits, getBytes(type));
    }
    runMma(form, warp.pointers);
    for (const auto &[operand, n] : table) {
      if (operand != 'D')
        continue;
      int sum = values[{'D', n[2], n[3]}];
      for (int k = 0; k < form.k; ++k)
        sum += values[{'A', n[2], k}] * values[{'B', k, n[3]}];
      uint64_t bits = encode(form.c, sum);
      ASSERT_EQ(
          std::memcmp(warp.pointers[n[0]] + size_t(n[1]) * getBytes(form.c),
                      &bits, getBytes(form.c)),
          0)
          << name << " lane " << n[0] << " element " << n[1];
    }
  }
}

TEST_F(MachineTablesTest, MmaMultipliesNibblesLaidOutByTheTable) {
  using enum Element;
  std::vector<heddle::test::TableRow> table = readTable("sm80/mma_m16n8k64_s4");
  std::mt19937 random(1);
  std::map<std::tuple<char, int, int>, int> values;
  WarpRegisters warp;
  for (const auto &[operand, n] : table) {
    if (operand == 'D')
      continue;
    int value = static_cast<int>(random() % 16) - (operand == 'A' ? 8 : 0);
    values[{operand, n[2], n[3]}] = value;
    warp.bytes[n[0]][(operand == 'B' ? 16 : 0) + n[1] / 2] |=
        static_cast<std::byte>((value & 15) << n[1] % 2 * 4);
  }
  runMma({16, 64, S4, U4, S32}, warp.pointers);
  for (const auto &[operand, n] : table) {
    if (operand != 'D')
      continue;
    int32_t sum = 0, result = 0;
    for (int k = 0; k < 64; ++k)
      sum += values[{'A', n[2], k}] * values[{'B', k, n[3]}];
    std::memcpy(&result, warp.pointers[n[0]] + size_t(n[1]) * 4, 4);
    ASSERT_EQ(result, sum) << "lane " << n[0] << " element " << n[1];
  }
}

TEST_F(MachineTablesTest, LoadMatrixTakesEachElementFromTheTablesLane) {
  for (unsigned matrices : {2, 4}) {
    for (bool isTransposed : {false, true}) {
      WarpRegisters rows, warp;
      for (size_t lane = 0; lane < kWarpLanes; ++lane)
        for (size_t element = 0; element < 8; ++element)
          rows.bytes[lane][2 * element] =
              static_cast<std::byte>(8 * lane + element);
      runLoadMatrix(matrices, isTransposed, rows.pointers, warp.pointers);
      for (const auto &[operand, n] :
           readTable("sm80/ldmatrix_x" + std::to_string(matrices) +
                     (isTransposed ? "_trans" : "")))
        ASSERT_EQ(static_cast<int>(warp.bytes[n[0]][size_t{2} * n[1]]),
                  8 * n[2] + n[3]);
    }
  }
}

TEST_F(MachineTablesTest, StoreMatrixPutsEachElementWhereTheTableSays) {
  for (bool isTransposed : {false, true}) {
    WarpRegisters rows, warp;
    for (size_t lane = 0; lane < kWarpLanes; ++lane)
      for (size_t element = 0; element < 8; ++element)
        warp.bytes[lane][8 + 2 * element] =
            static_cast<std::byte>(8 * lane + element);
    runStoreMatrix(4, isTransposed, rows.pointers, warp.pointers);
    for (const auto &[operand, n] : readTable(
             isTransposed ? "sm90/stmatrix_x4_trans" : "sm90/stmatrix_x4"))
      ASSERT_EQ(static_cast<int>(rows.bytes[n[2]][size_t{2} * n[3]]),
                8 * n[0] + n[1]);
  }
}

TEST_F(MachineTablesTest, EveryDescriptorLeadsToItsTilesElements) {
  std::vector<heddle::test::NamedRow> rows =
      readNamedRows("sm90/wgmma_descriptors");
  EXPECT_EQ(rows.size(), 80U);
  for (heddle::test::NamedRow &row : rows) {
    MatrixDescriptor descriptor(std::stoull(row["descriptor"], nullptr, 16));
    uint32_t width = std::stoi(row["instr_mn"]), checked = 0;
    for (const auto &[operand, n] : readTable("sm90/tiles/" + row["tile"])) {
      uint32_t mn = n[0] - std::stoi(row["mn0"]),
               k = n[1] - std::stoi(row["k0"]);
      if (mn >= width || k >= 16)
        continue;
      ++checked;
      ASSERT_EQ(static_cast<int>(
                    descriptor.getAddress(mn, k, 2, row["major"] != "K")),
                n[2])
          << row["tile"];
    }
    EXPECT_EQ(checked, 2 * width);
  }
}

TEST_F(MachineTablesTest, ABoxLandsAsTheSwizzleAtomLies) {
  for (uint32_t span : {0, 32, 64, 128}) {
    constexpr uint32_t kPitch = 1024;
    TensorMap map{.rank = 2,
                  .elementBytes = 2,
                  .extents = {512, 8},
                  .pitches = {kPitch},
                  .box = {std::max(span, 16U) / 2, 8},
                  .swizzleBytes = span};
    ASSERT_EQ(map.check(), "");
    std::map<uint64_t, uint64_t> landed;
    map.forEachPiece(std::array{0, 0},
                     [&](uint32_t offset, uint64_t address, uint32_t) {
                       landed[address] = applySwizzle(offset, span);
                     });
    for (const auto &[operand, n] :
         readTable("sm90/smem_k_major_" +
                   (span ? "sw" + std::to_string(span) : "none") + "_f16"))
      ASSERT_EQ(static_cast<int>(landed.at(n[0] * kPitch + n[1] / 8 * 16)) +
                    n[1] % 8 * 2,
                n[2]);
  }
}

TEST_F(MachineTablesTest, WgmmaMultipliesTilesLaidOutByTheTables) {
  // One K-major and one MN-major tile, end to end, and their first descriptors.
  constexpr uint32_t kSecond = 1 << 15;
  std::vector<uint16_t> memory(kSecond);
  auto getValue = [](int mn, int k) { return (7 * mn + 3 * k * k) % 11 - 5; };
  for (const auto &[operand, n] : readTable("sm90/tiles/a_k_sw64_128x32"))
    for (int i = 0; i < 8; ++i)
      memory[n[2] / 2 + i] = encode(Element::F16, getValue(n[0], n[1] + i));
  for (const auto &[operand, n] :
       readTable("sm90/tiles/b_mn_sw128_128x64_kfirst"))
    for (int i = 0; i < 8; ++i)
      memory[(kSecond + n[2]) / 2 + i] =
          encode(Element::F16, getValue(n[0] + i + 1, n[1]));
  std::map<std::string, uint64_t> descriptors;
  for (heddle::test::NamedRow &row : readNamedRows("sm90/wgmma_descriptors"))
    descriptors.try_emplace(row["tile"],
                            std::stoull(row["descriptor"], nullptr, 16));

  struct Registers {
    std::array<uint16_t, kWgmmaLhsBytes / 2> lhs;
    std::array<float, 64> sums;
  };
  for (bool hasLhsInRegisters : {false, true}) {
    std::vector<Registers> threads(kWarpgroupThreads);
    std::vector<std::byte *> accumulators;
    for (Registers &own : threads) {
      own.sums.fill(1);
      accumulators.push_back(reinterpret_cast<std::byte *>(own.sums.data()));
    }
    auto fragments = readTable("sm90/wgmma_m64n128k16_f16");
    for (const auto &[operand, n] : fragments)
      if (operand == 'A' && hasLhsInRegisters)
        threads[n[0]].lhs[n[1]] = encode(Element::F16, getValue(n[2], n[3]));
    MmaForm form{.m = 64,
                 .k = 16,
                 .n = 128,
                 .isMnMajor = {false, true},
                 .hasLhsInRegisters = hasLhsInRegisters};
    ASSERT_TRUE(isWgmmaForm(form));
    runWgmma(
        form, hasLhsInRegisters ? 0 : descriptors["a_k_sw64_128x32"],
        descriptors["b_mn_sw128_128x64_kfirst"] + kSecond / 16,
        [&](uint32_t address) {
          return reinterpret_cast<const std::byte *>(&memory[address / 2]);
        },
        accumulators);
    for (const auto &[operand, n] : fragments) {
      int sum = 1;
      for (int k = 0; k < 16; ++k)
        sum += getValue(n[2], k) * getValue(n[3] + 1, k);
      if (operand == 'D')
        ASSERT_EQ(threads[n[0]].sums[n[1]], sum);
    }
  }
}
