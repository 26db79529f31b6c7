//===- LoopRewritesTest.cpp - The last changes to a kernel ----------------===//
//
// The simulator has a kernel before these, so here they run on the host.
//
//===----------------------------------------------------------------------===//

#include "CodeGen/SlotCounters.h"
#include "Nvidia/CodeGen/CopyLoops.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"

#include <gtest/gtest.h>

#include <random>
#include <regex>

using namespace llvm;

static std::unique_ptr<Module> parse(StringRef text, LLVMContext &context) {
  SMDiagnostic problem;
  std::unique_ptr<Module> module = parseAssemblyString(text, problem, context);
  if (!module || verifyModule(*module, &errs()))
    throw std::runtime_error((problem.getMessage() + "\n" + text).str());
  return module;
}

static std::string rewrite(StringRef text) {
  LLVMContext context;
  std::unique_ptr<Module> module = parse(text, context);
  FunctionAnalysisManager analyses;
  PassBuilder().registerFunctionAnalyses(analyses);
  heddle::tidyCopyLoops(*module->getFunction("kernel"), analyses);
  heddle::scaleSlotCounters(*module->getFunction("kernel"));
  std::string result;
  raw_string_ostream(result) << *module;
  return result;
}

/// A hash of every copy's operands, in order.
static uint64_t run(std::string text, int64_t trips, int64_t pitch) {
  for (auto [pattern, replacement] :
       {std::pair(R"(declare void @llvm.nvvm.*)", ""),
        {R"(@llvm.nvvm.cp.async[\w.]*)", "@copy"},
        {R"(call ptr addrspace\(1\) asm "add.s64.*"\((.*)\))",
         "getelementptr i8, $1"},
        {R"(call i32 asm "selp.*"\((.*), (i1 .*)\))", "select $2, $1"}})
    text = std::regex_replace(text, std::regex(pattern), replacement);
  text += R"(
define void @copy(ptr addrspace(3) %to, ptr addrspace(1) %from, i32 %size) {
  %a = ptrtoint ptr addrspace(3) %to to i32
  %b = ptrtoint ptr addrspace(1) %from to i64
  %c = add i32 %a, %size
  %d = zext i32 %c to i64
  %old = load i64, ptr @hash
  %e = mul i64 %old, 1000003
  %f = add i64 %e, %b
  %g = mul i64 %f, 1000003
  %h = add i64 %g, %d
  store i64 %h, ptr @hash
  ret void
}
@hash = global i64 0)";
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  auto context = std::make_unique<LLVMContext>();
  std::unique_ptr<Module> module = parse(text, *context);
  auto jit = cantFail(orc::LLJITBuilder().create());
  cantFail(jit->addIRModule({std::move(module), std::move(context)}));
  cantFail(jit->lookup("kernel"))
      .toPtr<void(int64_t, int64_t, int64_t)>()(1 << 20, trips, pitch);
  return *cantFail(jit->lookup("hash")).toPtr<uint64_t *>();
}

/// A loop that copies from three places into a ring of `slots`.
static std::string writeLoop(int slots, int bits, int offset) {
  constexpr StringLiteral kCopy =
      "call void @llvm.nvvm.cp.async.cg.shared.global.16.s";
  std::string wrap = slots == 4   ? "and i32 %plus, 3"
                     : slots == 2 ? "xor i32 %slot, 1"
                                  : "select i1 %last, i32 0, i32 %plus";
  return formatv(R"(
declare void @llvm.nvvm.cp.async.cg.shared.global.16.s(ptr addrspace(3), ptr addrspace(1), i32)
define void @kernel(i64 %address, i64 %trips, i64 %pitch) {{
entry:
  %base = inttoptr i64 %address to ptr addrspace(1)
  %inside = icmp sgt i64 %pitch, 100
  br label %loop
loop:
  %k = phi i64 [0, %entry], [%after, %loop]
  %slot = phi i32 [0, %entry], [%next, %loop]
  %before = phi i32 [{0}, %entry], [%slot, %loop]
  %plus = add i32 %slot, 1
  %last = icmp eq i32 %slot, {0}
  %next = {1}
  %read = shl i32 %slot, {2}
  %fill = shl i32 %before, 9
  %to0 = inttoptr i32 %read to ptr addrspace(3)
  %to1 = inttoptr i32 %fill to ptr addrspace(3)
  %ahead = add i64 %k, 2
  %exists = icmp slt i64 %ahead, %trips
  %both = and i1 %exists, %inside
  %size = select i1 %both, i32 16, i32 0
  %rows = mul i64 %ahead, %pitch
  %from0 = getelementptr i16, ptr addrspace(1) %base, i64 %rows
  %from1 = getelementptr i8, ptr addrspace(1) %from0, i64 {3}
  %from2 = getelementptr i64, ptr addrspace(1) %base, i64 %ahead
  {4}(ptr addrspace(3) %to0, ptr addrspace(1) %from0, i32 %size)
  {4}(ptr addrspace(3) %to1, ptr addrspace(1) %from1, i32 %size)
  {4}(ptr addrspace(3) %to1, ptr addrspace(1) %from2, i32 16)
  %after = add i64 %k, 1
  %again = icmp slt i64 %after, %trips
  br i1 %again, label %loop, label %exit
exit:
  ret void
})",
                 slots - 1, wrap, bits, offset, kCopy);
}

TEST(LoopRewrites, KeepEveryCopysOperands) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 24; ++trial) {
    int slots = 2 + trial % 4,
        offset = static_cast<int>(random() % 8192) - 4096;
    std::string before = writeLoop(slots, 10 + trial % 5, offset),
                after = rewrite(before);
    SCOPED_TRACE(after);
    EXPECT_EQ(StringRef(after).count("asm \"add.s64"),
              std::abs(offset) < 2048 ? 2U : 3U);
    EXPECT_EQ(StringRef(after).count("asm \"selp"), 1U);
    EXPECT_FALSE(StringRef(after).contains("%read = shl"));
    EXPECT_FALSE(StringRef(after).contains("%fill = shl"));
    auto trips = static_cast<int64_t>(1 + random() % 20),
         pitch = static_cast<int64_t>(random() % 400);
    uint64_t expected = run(before, trips, pitch);
    EXPECT_EQ(run(after, trips, pitch), expected);
    EXPECT_NE(run(after, trips + 1, pitch), expected);
  }
}

TEST(LoopRewrites, LeaveACounterThatIsNoRing) {
  // From 5 it has passed its wrap, and 18 shifted by 28 would look like 2.
  std::string before = std::regex_replace(writeLoop(3, 28, 0),
                                          std::regex(R"(%slot = phi i32 \[0)"),
                                          "%slot = phi i32 [5");
  EXPECT_EQ(run(rewrite(before), 40, 128), run(before, 40, 128));
}

TEST(LoopRewrites, HoistNoDivisionThatTheLoopAloneMakes) {
  std::string before = std::regex_replace(
      writeLoop(4, 10, 0), std::regex("%rows = mul i64 %ahead, %pitch"),
      "%step = udiv i64 4096, %pitch\n%rows = mul i64 %ahead, %step");
  std::string after = rewrite(before);
  EXPECT_GT(after.find("udiv"), after.find("loop:"));
  EXPECT_EQ(run(after, 9, 100), run(before, 9, 100));
}
