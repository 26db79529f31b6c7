//===- MachineTablesTest.cpp - The simulator against the vendor -----------===//

#include "Simulator/Machine/MatrixUnit.h"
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

static size_t getBytes(Element type) {
  using enum Element;
  return type == F64                   ? 8
         : type == F16 || type == BF16 ? 2
         : type == S8 || type == U8    ? 1
                                       : 4;
}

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
      std::memcpy(warp.pointers[n[0]] + start[operand] + n[1] * getBytes(type),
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
      ASSERT_EQ(std::memcmp(warp.pointers[n[0]] + n[1] * getBytes(form.c),
                            &bits, getBytes(form.c)),
                0)
          << name << " lane " << n[0] << " element " << n[1];
    }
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
