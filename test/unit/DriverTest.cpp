//===- DriverTest.cpp - The driver, as a program uses it ------------------===//

#include "Driver/Driver.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

#include <future>

using namespace heddle;

static constexpr llvm::StringLiteral kMatmul = R"(
func.func @f(%a: memref<64x32xf16>, %b: memref<32x64xf16>, %c: memref<64x64xf32>) {
  linalg.matmul ins(%a, %b : memref<64x32xf16>, memref<32x64xf16>) outs(%c : memref<64x64xf32>)
  return
})";

static SourceText getText(llvm::StringRef text) {
  return llvm::cantFail(SourceText::get(text, "given.mlir"));
}

namespace {
/// Each test also checks that the driver has printed nothing.
class DriverTest : public testing::Test {
protected:
  void SetUp() override {
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
  }
  void TearDown() override {
    llvm::outs().flush();
    std::string printed = testing::internal::GetCapturedStdout();
    EXPECT_EQ(printed + testing::internal::GetCapturedStderr(), "");
  }

  Driver driver{HEDDLE_CATALOG};
};
} // namespace

TEST_F(DriverTest, ReturnsTheCodeAndItsChoices) {
  CompileResult result = driver.compile(
      getText(kMatmul),
      {.schedule = "auto", .target = "sm_80", .knobs = {{"stages", "2"}}},
      Emit::Assembly);
  ASSERT_TRUE(result);
  EXPECT_TRUE(llvm::StringRef(result.code.value_or("")).contains("mma.sync"));
  ASSERT_EQ(result.schedules.size(), 1U);
  EXPECT_EQ(result.schedules[0].function, "f");
  EXPECT_EQ(result.schedules[0].name, "matmul_mma_sync");
  EXPECT_EQ(result.schedules[0].knobs.at("stages"), "2");
}

TEST_F(DriverTest, TakesAModuleAndKeepsItsLocations) {
  mlir::MLIRContext context;
  context.loadDialect<mlir::func::FuncDialect, mlir::linalg::LinalgDialect>();
  auto module =
      mlir::parseSourceString<mlir::ModuleOp>(kMatmul, &context, "mine.mlir");
  mlir::OperationFingerPrint before(*module);
  EXPECT_TRUE(driver.compile(*module, {.schedule = "auto"}));
  CompileResult result = driver.compile(
      *module,
      {.schedule = "matmul_mma_sync",
       .knobs = {{"tile_m", "256"}, {"tile_n", "256"}, {"warps", "4"}}});
  EXPECT_EQ(result.status, Outcome::Status::Failed);
  EXPECT_FALSE(result.code);
  EXPECT_EQ(result.messages.back().kind, Message::Kind::Error);
  EXPECT_EQ(result.messages.back().location, "mine.mlir:3:3");
  EXPECT_TRUE(mlir::OperationFingerPrint(*module) == before);
}

TEST_F(DriverTest, TellsBadOptionsFromBadInput) {
  EXPECT_EQ(driver.compile(getText(kMatmul), {}).status,
            Outcome::Status::BadOptions);
  CompileResult result =
      driver.compile(getText("\n  nonsense"), {.schedule = "auto"});
  EXPECT_EQ(result.status, Outcome::Status::Failed);
  ASSERT_EQ(result.messages.size(), 1U);
  EXPECT_EQ(result.messages[0].location, "given.mlir:2:3");
}

TEST_F(DriverTest, ReturnsTheSimulatorsFailure) {
  VerifyResult result = driver.verify(getText(R"(
func.func @f(%x: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %first = memref.load %x[%c0] : memref<4xf32>
  vector.print %first : f32
  %own = memref.alloc() : memref<4xf32>
  memref.dealloc %own : memref<4xf32>
  memref.dealloc %own : memref<4xf32>
  return
})"),
                                      {});
  EXPECT_FALSE(result);
  EXPECT_FALSE(result.verdict);
  EXPECT_EQ(result.messages.back().text,
            "the program frees memory that it has not allocated");
  EXPECT_TRUE(driver.verify(getText(kMatmul), {.schedule = "auto"}));
}

TEST_F(DriverTest, ReturnsLlvmsErrorsAndWorksAfterThem) {
  // The first is an ordinary error to LLVM, and the second a fatal one.
  for (
      auto [op, reason] :
      {std::pair(R"(llvm.inline_asm has_side_effects "", "=Q" : () -> f32)",
                 "constraint 'Q'"),
       std::pair(
           R"(llvm.call_intrinsic "llvm.nvvm.wgmma.fence.sync.aligned"() : () -> ())",
           "Cannot select")}) {
    std::string kernel =
        std::string("gpu.module @m { gpu.func @k() kernel {\n") + op +
        "\ngpu.return } }";
    CompileResult result = driver.compile(getText(kernel), {}, Emit::Assembly);
    ASSERT_EQ(result.status, Outcome::Status::Failed);
    EXPECT_TRUE(llvm::StringRef(result.messages.back().text).contains(reason));
    EXPECT_TRUE(
        driver.compile(getText(kMatmul), {.schedule = "auto"}, Emit::Assembly));
  }
}

TEST_F(DriverTest, RefusesANegativeSize) {
  VerifyResult result =
      driver.verify(getText("func.func @f(%x: memref<?xf32>) { return }"), {},
                    {.run = {.dynamicSizes = {-1}}});
  ASSERT_FALSE(result);
  EXPECT_EQ(result.messages.back().text, "a dynamic size cannot be below zero");
}

TEST_F(DriverTest, GivesThreadsWhatItGivesOne) {
  auto work = [&](const char *chip) {
    CompileOptions options{.schedule = "auto", .target = chip};
    VerifyResult checked = driver.verify(getText(kMatmul), options);
    return std::tuple(
        checked.status,
        checked.verdict.value_or(sim::Verdict()).report.instructions,
        driver.compile(getText(kMatmul), options, Emit::Assembly).code);
  };
  // These are the process's first calls.
  std::array chips = {"sm_80", "gfx942", "sm_90a", "sm_80"};
  auto threads = llvm::map_to_vector(chips, [&](const char *chip) {
    return std::async(std::launch::async, work, chip);
  });
  for (auto [thread, chip] : llvm::zip(threads, chips)) {
    auto together = thread.get();
    EXPECT_EQ(std::get<0>(together), Outcome::Status::Ok);
    EXPECT_EQ(together, work(chip));
  }
}
