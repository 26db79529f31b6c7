//===- Translator.cpp - A kernel's blocks, branches and calls -------------===//

#include "Simulator/AmdIr/Translator.h"

#include "Simulator/AmdIr/AmdIr.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/AsmParser/AsmParserContext.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"

using namespace heddle;
using namespace heddle::sim;
using namespace heddle::sim::amd;
using llvm::ArrayRef;
using llvm::dyn_cast;
using llvm::formatv;
using llvm::Instruction;
using llvm::isa;
using llvm::StringRef;

static std::string describe(const llvm::DIScope &scope, unsigned line) {
  llvm::SmallString<128> path;
  if (!llvm::sys::path::is_absolute(scope.getFilename()))
    path = scope.getDirectory();
  llvm::sys::path::append(path, scope.getFilename());
  return formatv("{0}:{1}", path, line);
}

Translator::Translator(Source &source, const llvm::Function &kernel)
    : source(source), chip(source.chip), layout(source.module.getDataLayout()),
      kernel(kernel),
      b(kernel.getName(), kernel.getSubprogram()
                              ? describe(*kernel.getSubprogram(),
                                         kernel.getSubprogram()->getLine())
                              : source.module.getModuleIdentifier()),
      clampsOverflow(b.addRegister()) {}

void Translator::refuse() const {
  const auto *call = llvm::dyn_cast_if_present<llvm::CallInst>(current);
  if (call && call->getCalledFunction())
    b.fail("the simulator does not model a kernel's call to @" +
           call->getCalledFunction()->getName());
  std::string text = current ? formatv("{0}", *current).str() : "a parameter";
  b.fail("the simulator does not model '" +
         StringRef(text).split(", !").first.trim().take_front(200) + "'");
}

void Translator::locate(const Instruction &instruction) {
  current = &instruction;
  // Line 0 is for code that stands for several lines.
  if (const llvm::DILocation *place = instruction.getDebugLoc();
      place && place->getLine())
    b.setLocation(formatv("{0}:{1}",
                          describe(*place->getScope(), place->getLine()),
                          place->getColumn()));
  else if (auto range = source.lines.getInstructionLocation(&instruction);
           range && !kernel.getSubprogram())
    b.setLocation(formatv("{0}:{1}", source.module.getModuleIdentifier(),
                          range->Start.Line + 1));
}

void Translator::readLaunchBounds() {
  StringRef built = kernel.getFnAttribute("target-cpu").getValueAsString();
  if (!built.empty() && built != chip.name)
    b.fail("this is for " + built + ", and does not run on " + chip.name);
  kernel.getFnAttribute("amdgpu-flat-work-group-size")
      .getValueAsString()
      .split(',')
      .second.trim()
      .getAsInteger(10, b.kernel.maxThreads);
}

Kernel Translator::run() {
  readLaunchBounds();
  llvm::SmallVector<Slots> arguments;
  for (const llvm::Argument &argument : kernel.args()) {
    llvm::Type *type = argument.hasByRefAttr() ? argument.getParamByRefType()
                                               : argument.getType();
    uint64_t alignment = argument.hasByRefAttr()
                             ? argument.getParamAlign().valueOrOne().value()
                             : 1;
    alignment = std::max(alignment, layout.getABITypeAlign(type).value());
    Slot address = b.addParameter(layout.getTypeAllocSize(type), alignment);
    arguments.push_back(argument.hasByRefAttr()
                            ? Slots{address}
                            : access({Site::Kind::Load},
                                     {Space::Constant, address}, type,
                                     alignment));
  }
  translateBody(kernel, arguments);
  return b.finish();
}

Slots Translator::translateBody(const llvm::Function &function,
                                ArrayRef<Slots> arguments) {
  Call &call = calls.emplace_back(
      Call{&function, b.makeLabel(), addRegisters(function.getReturnType())});
  for (auto [argument, slots] : llvm::zip(function.args(), arguments))
    call.values[&argument] = slots;
  llvm::ReversePostOrderTraversal<const llvm::Function *> blocks(&function);
  for (const llvm::BasicBlock *block : blocks) {
    call.labels[block] = b.makeLabel();
    for (const llvm::PHINode &phi : block->phis())
      call.values[&phi] = addRegisters(phi.getType());
  }
  for (const llvm::BasicBlock *block : blocks) {
    b.place(call.labels[block]);
    for (const Instruction &instruction : *block) {
      if (++instructions > KernelBuilder::kMaxOps)
        b.fail(formatv("a kernel may have at most {0} instructions, with its "
                       "calls inlined",
                       KernelBuilder::kMaxOps));
      locate(instruction);
      b.begin(classify(instruction));
      if (instruction.isTerminator())
        translateTerminator(instruction);
      else if (!isa<llvm::PHINode>(instruction))
        call.values[&instruction] = translate(instruction);
    }
  }
  b.place(call.end);
  Slots results = call.results;
  calls.pop_back();
  return results;
}

void Translator::takeEdge(const llvm::BasicBlock *from,
                          const llvm::BasicBlock *to) {
  Slots targets, values;
  for (const llvm::PHINode &phi : to->phis()) {
    targets.append(get(&phi));
    values.append(get(phi.getIncomingValueForBlock(from)));
  }
  // The phis change at once, and their slots ascend.
  for (auto [target, value] : llvm::zip(targets, values))
    if (value >= targets.front() && value < target) {
      Slot old = std::exchange(value, b.addRegister());
      b.begin({});
      b.move(value, old);
    }
  for (auto [target, value] : llvm::zip(targets, values)) {
    b.begin({});
    b.move(target, value);
  }
  b.begin({});
  b.jump(calls.back().labels[to]);
}

void Translator::translateTerminator(const Instruction &terminator) {
  auto branchIf = [&](Slot condition, bool value, const llvm::BasicBlock *to) {
    KernelBuilder::Label next = b.makeLabel();
    b.jumpIf(condition, !value, next);
    takeEdge(terminator.getParent(), to);
    b.place(next);
  };
  if (const auto *branch = dyn_cast<llvm::BranchInst>(&terminator)) {
    if (branch->isConditional())
      branchIf(getOne(branch->getCondition()), false, branch->getSuccessor(1));
    takeEdge(terminator.getParent(), branch->getSuccessor(0));
  } else if (const auto *table = dyn_cast<llvm::SwitchInst>(&terminator)) {
    for (const auto &entry : table->cases())
      branchIf(b.compute(fn::bitXor, 64, getOne(table->getCondition()),
                         getOne(entry.getCaseValue())),
               false, entry.getCaseSuccessor());
    takeEdge(terminator.getParent(), table->getDefaultDest());
  } else if (isa<llvm::ReturnInst>(terminator)) {
    for (const llvm::Value *value : terminator.operand_values())
      for (auto [result, slot] : llvm::zip(calls.back().results, get(value)))
        b.move(result, slot);
    b.jump(calls.back().end);
  } else if (isa<llvm::UnreachableInst>(terminator)) {
    b.execute(
        {.kind = Site::Kind::FailAssertion, .message = "this is unreachable"},
        KernelBuilder::kZero);
  } else {
    refuse();
  }
}

Slots Translator::translateCall(const llvm::CallInst &call) {
  if (call.isInlineAsm())
    return translateAssembly(call);
  const llvm::Function *callee = call.getCalledFunction();
  if (!callee)
    b.fail("the simulator does not model pointers to functions");
  if (!callee->isDeclaration()) {
    if (calls.size() == KernelBuilder::kMaxCallDepth ||
        llvm::any_of(
            calls, [&](const Call &outer) { return outer.function == callee; }))
      b.fail("the simulator inlines a kernel's calls, and cannot inline @" +
             callee->getName() + "; is it recursive?");
    return translateBody(
        *callee, llvm::map_to_vector(call.args(), [&](const llvm::Use &use) {
          return get(use);
        }));
  }
  StringRef name = callee->getName();
  if (name.consume_front("__ocml_")) {
    Function function = findLibraryFunction(name.rsplit('_').first);
    if (!function || !call.getType()->isFloatingPointTy())
      refuse();
    return map(function, getMode(call.getType()), call.getType(),
               llvm::to_vector_of<const llvm::Value *>(call.args()));
  }
  if (!callee->getIntrinsicID())
    refuse();
  name = llvm::Intrinsic::getBaseName(callee->getIntrinsicID())
             .drop_front(std::strlen("llvm."));
  for (auto translateKind :
       {&Translator::translateMaths, &Translator::translateFp8,
        &Translator::translateMemoryIntrinsic,
        &Translator::translateWaveIntrinsic})
    if (std::optional<Slots> results = (this->*translateKind)(call, name))
      return *results;
  if (name == "trap" || name == "debugtrap")
    b.execute({.kind = Site::Kind::FailAssertion, .message = "trap"},
              KernelBuilder::kZero);
  else if (name == "amdgcn.s.sendmsg")
    b.execute({.kind = Site::Kind::FailAssertion,
               .message = "there is no call to the host, as of printf or "
                          "assert, which the simulator does not model"},
              KernelBuilder::kZero);
  else if (name == "expect" || name == "arithmetic.fence")
    return get(call.getArgOperand(0));
  else if (!llvm::is_contained({"assume", "lifetime.start", "lifetime.end",
                                "experimental.noalias.scope.decl", "stacksave",
                                "stackrestore", "donothing", "sideeffect",
                                "prefetch"},
                               name))
    refuse();
  return addRegisters(call.getType());
}

llvm::Expected<std::vector<Kernel>>
amd::load(StringRef text, StringRef fileName, const Chip &chip,
          llvm::function_ref<bool(StringRef)> isWanted) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic problem;
  llvm::AsmParserContext lines;
  // The lexer needs a zero after the text.
  std::unique_ptr<llvm::Module> module =
      llvm::parseAssemblyString(text.str(), problem, context, nullptr, &lines);
  if (!module)
    return llvm::createStringError(formatv(
        "{0}:{1}: {2}", fileName, problem.getLineNo(), problem.getMessage()));
  module->setModuleIdentifier(fileName);
  module->setDataLayout(llvm::Triple("amdgcn-amd-amdhsa").computeDataLayout());
  std::string faults;
  llvm::raw_string_ostream os(faults);
  if (llvm::verifyModule(*module, &os))
    return llvm::createStringError(
        fileName + ": this is not valid LLVM IR: " + StringRef(faults).trim());
  try {
    Source source{*module, lines, chip};
    std::vector<Kernel> kernels;
    for (const llvm::Function &function : *module)
      if (!function.isDeclaration() &&
          function.getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL &&
          isWanted(function.getName()))
        kernels.push_back(Translator(source, function).run());
    return kernels;
  } catch (const LoadFailure &failure) {
    return llvm::createStringError(llvm::Twine(failure.what()));
  }
}
