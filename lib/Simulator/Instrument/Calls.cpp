//===- Calls.cpp - The calls that a kernel makes --------------------------===//

#include "Simulator/Instrument/SiteBuilder.h"
#include "Support/Refusal.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/Inliner.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;
using namespace heddle;
using namespace heddle::sim;
using llvm::Error;

Error sim::inlineCalls(LLVM::LLVMFuncOp kernel) {
  constexpr int kMaxCalls = 1024;
  InlinerInterface inliner(kernel.getContext());
  InlinerConfig config;
  auto getCallee = [&](LLVM::CallOp call) {
    auto callee = call.getCalleeAttr()
                      ? SymbolTable::lookupNearestSymbolFrom<LLVM::LLVMFuncOp>(
                            kernel, call.getCalleeAttr())
                      : nullptr;
    return callee && !callee.isExternal() ? callee : nullptr;
  };
  for (int count = 0;; ++count) {
    auto calls = kernel.getOps<LLVM::CallOp>();
    auto found = llvm::find_if(calls, getCallee);
    if (found == calls.end())
      return Error::success();
    LLVM::CallOp call = *found;
    LLVM::LLVMFuncOp callee = getCallee(call);
    callee.setNoInline(false);
    if (count == kMaxCalls || callee == kernel ||
        failed(inlineCall(inliner, config.getCloneCallback(), call, callee,
                          &callee.getBody())))
      return refuse(
          call, "the simulator inlines a kernel's calls, and cannot inline @" +
                    callee.getName() + "; is it recursive?");
    call.erase();
  }
}

/// The text of the constant that `pointer` is the start of.
static std::optional<std::string> getText(Value pointer, Operation *module) {
  while (isa_and_present<LLVM::GEPOp, LLVM::AddrSpaceCastOp>(
      pointer.getDefiningOp()))
    pointer = pointer.getDefiningOp()->getOperand(0);
  auto address = pointer.getDefiningOp<LLVM::AddressOfOp>();
  auto global = dyn_cast_if_present<LLVM::GlobalOp>(
      address ? SymbolTable::lookupSymbolIn(module, address.getGlobalName())
              : nullptr);
  auto text = dyn_cast_if_present<StringAttr>(global ? global.getValueOrNull()
                                                     : Attribute());
  if (!text)
    return std::nullopt;
  return text.getValue().split('\0').first.str();
}

static bool rewritePrint(SiteBuilder &b, LLVM::CallOp op, Operation *module) {
  std::optional<std::string> format = getText(op.getOperand(0), module);
  auto arguments = op.getOperand(1).getDefiningOp<LLVM::AllocaOp>();
  if (!format || !arguments)
    return false;
  Site site{Site::Kind::Print, "printf"};
  site.text = *format;
  // An argument narrower than its conversion reads zeros beside it. The space
  // is reserved once, since this may be in a loop.
  site.count = llvm::alignTo(b.dataLayout.getTypeSize(arguments.getElemType()),
                             sizeof(uint64_t));
  Value space = b.allocate(site.count);
  {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(arguments);
    LLVM::MemsetOp::create(b, space,
                           LLVM::ConstantOp::create(b, b.getI8Type(), 0),
                           b.getI32(site.count), false);
  }
  arguments.replaceAllUsesWith(space);
  arguments.erase();

  b.replaceWithWords(op, site, space);
  return true;
}

static bool rewriteAssertion(SiteBuilder &b, LLVM::CallOp op,
                             Operation *module) {
  auto get = [&](unsigned index) {
    return getText(op.getOperand(index), module).value_or("?");
  };
  APInt line;
  matchPattern(op.getOperand(2), m_ConstantInt(&line));
  Site site{Site::Kind::FailAssertion};
  site.message = get(0);
  site.text =
      llvm::formatv("{0}:{1}: {2}", get(1), line.getZExtValue(), get(3));
  b.replace(op, site);
  return true;
}

/// The vendors' maths functions run as the C library's of the same name.
static bool rewriteMaths(SiteBuilder &b, LLVM::CallOp op, StringRef name) {
  std::string hostName;
  if (name.consume_front("__nv_fast_") || name.consume_front("__nv_"))
    hostName = name;
  else if (name.consume_front("__ocml_") && !name.ends_with("_f16"))
    hostName = (name.drop_back(4) + (name.ends_with("_f32") ? "f" : "")).str();
  if (hostName.empty() || !op.getResult())
    return false;
  op.getResult().replaceAllUsesWith(
      b.call(hostName, op.getResult().getType(), op.getArgOperands()));
  op.erase();
  return true;
}

Error sim::instrumentCall(SiteBuilder &b, LLVM::CallOp op, Operation *module) {
  StringRef name = op.getCallee().value_or("(indirect)");
  bool isDone = name == "vprintf" && op.getNumOperands() == 2
                    ? rewritePrint(b, op, module)
                : name == "__assertfail" && op.getNumOperands() == 5
                    ? rewriteAssertion(b, op, module)
                    : rewriteMaths(b, op, name);
  if (isDone)
    return Error::success();
  return refuse(op, "the simulator does not model a kernel's call to @" + name);
}
