//===- RuntimeTest.cpp - The launcher's number formats and parser ---------===//

#include "Runtime/Driver.h"
#include "Runtime/ElementType.h"
#include "Runtime/Expression.h"
#include "llvm/ADT/APFloat.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

using namespace heddle::runtime;
using llvm::APFloat;

TEST(ElementType, ConvertsAsAPFloatDoes) {
  const std::pair<const char *, const llvm::fltSemantics &> formats[] = {
      {"f64", APFloat::IEEEdouble()},
      {"f32", APFloat::IEEEsingle()},
      {"f16", APFloat::IEEEhalf()},
      {"bf16", APFloat::BFloat()},
      {"f8E5M2", APFloat::Float8E5M2()},
      {"f8E4M3FN", APFloat::Float8E4M3FN()},
      {"f8E5M2FNUZ", APFloat::Float8E5M2FNUZ()},
      {"f8E4M3FNUZ", APFloat::Float8E4M3FNUZ()}};
  std::mt19937_64 random(1);
  for (const auto &[name, format] : formats) {
    ElementType type = ElementType::parse(name);
    for (int trial = 0; trial < 20000; ++trial) {
      uint64_t word = random() >> (64 - type.bits);
      APFloat exact(format, llvm::APInt(type.bits, word));
      if (exact.isNaN())
        ASSERT_TRUE(std::isnan(type.decode(word))) << name << " " << word;
      else
        ASSERT_EQ(type.decode(word), exact.convertToDouble())
            << name << " " << word;

      // Few significant bits make ties common.
      double value = std::ldexp(static_cast<int>(random() % 8192) - 4096,
                                static_cast<int>(random() % 60) - 40);
      value = trial == 0 ? NAN : trial == 1 ? -INFINITY : value;
      APFloat rounded(value);
      bool inexact = false;
      rounded.convert(format, APFloat::rmNearestTiesToEven, &inexact);
      if (rounded.isNaN())
        ASSERT_TRUE(std::isnan(type.decode(type.encode(value))))
            << name << " " << value;
      else
        ASSERT_EQ(type.encode(value), rounded.bitcastToAPInt().getZExtValue())
            << name << " " << value;
    }
  }
}

TEST(ElementType, AScaleIsABareExponent) {
  ElementType type = ElementType::parse("f8E8M0FNU");
  for (uint64_t word = 0; word < 255; ++word) {
    double value = APFloat(APFloat::Float8E8M0FNU(), llvm::APInt(8, word))
                       .convertToDouble();
    ASSERT_EQ(type.decode(word), value);
    ASSERT_EQ(type.encode(1.4 * value), word);
    ASSERT_EQ(type.encode(0.8 * value), word);
  }
  EXPECT_TRUE(std::isnan(type.decode(type.encode(NAN))));
  EXPECT_EQ(type.encode(0), 0U);
}

static int64_t evaluate(std::string_view text) {
  int8_t scalar = -3;
  std::array<HeddleTensor, 2> tensors = {
      {{std::bit_cast<void *>(uintptr_t{0x1006}),
        "f16",
        2,
        {200, 136},
        {144, 1}},
       {&scalar, "i8", 0}}};
  std::array<Expression::Argument, 2> arguments = {
      {{2, 2, false}, {0, 1, true}}};
  return Expression::parse(text, arguments).evaluate(tensors);
}

TEST(Expression, ReadsItsArguments) {
  EXPECT_EQ(
      evaluate("mul(ceildiv(dim(arg0, 0), 128), ceildiv(dim(arg0,1),128))"), 4);
  EXPECT_EQ(evaluate("eq(rem(stride(arg0, 0), 8), 0)"), 1);
  EXPECT_EQ(evaluate("offset(arg0)"), 3);
  EXPECT_EQ(evaluate("sub(value(arg1), -1)"), -2);
}

TEST(Expression, RejectsWhatItCannotEvaluate) {
  for (const char *text :
       {"", "dim(arg2, 0)", "dim(arg0, 2)", "dim(arg0, -1)", "value(arg0)",
        "add(1)", "add(1, 2) 3", "pow(2, 3)", "div(1, 0)",
        "mul(4611686018427387904, 2)", "99999999999999999999"})
    EXPECT_THROW(evaluate(text), std::runtime_error) << text;
  std::string deep;
  for (int i = 0; i < 100000; ++i)
    deep += "add(1,";
  EXPECT_THROW(evaluate(deep), std::runtime_error);
}

TEST(Driver, KnowsWhichBinariesAChipRuns) {
  EXPECT_TRUE(isCompatible("sm_80", "sm_86"));
  EXPECT_TRUE(isCompatible("sm_90a", "sm_90"));
  EXPECT_TRUE(isCompatible("sm_120", "sm_121"));
  EXPECT_TRUE(isCompatible("gfx90a", "gfx90a"));
  EXPECT_FALSE(isCompatible("sm_89", "sm_86"));
  EXPECT_FALSE(isCompatible("sm_80", "sm_90"));
  EXPECT_FALSE(isCompatible("sm_90a", "sm_100"));
  EXPECT_FALSE(isCompatible("sm_120", "sm_100"));
  EXPECT_FALSE(isCompatible("gfx942", "gfx950"));
}
