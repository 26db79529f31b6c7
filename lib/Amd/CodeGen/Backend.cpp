//===- Backend.cpp - From kernels to an hsaco -----------------------------===//

#include "CodeGen/Backend.h"
#include "Amd/Amd.h"
#include "Amd/CodeGen/Conversion.h"
#include "Amd/CodeGen/LaunchSizes.h"
#include "Amd/CodeGen/Legality.h"
#include "Amd/CodeGen/Toolchain.h"
#include "CodeGen/ChipSupport.h"
#include "CodeGen/ExpandMath.h"
#include "CodeGen/RunTool.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/TargetParser/TargetParser.h"
#include "llvm/Transforms/Vectorize/LoadStoreVectorizer.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;

/// LLVM's default, 6, needs ROCm 6.3 or later.
static constexpr unsigned kCodeObjectVersion = 500;

/// ocml asks what it is compiled for through these constants.
static void answerOcml(llvm::Module &module, const Chip &chip) {
  llvm::AMDGPU::IsaVersion isa = llvm::AMDGPU::getIsaVersion(chip.name);
  for (llvm::GlobalVariable &option : module.globals()) {
    StringRef name = option.getName();
    if (!option.isDeclaration() || !name.consume_front("__oclc_"))
      continue;
    // The others give up accuracy, subnormals or infinities.
    unsigned answer =
        llvm::StringSwitch<unsigned>(name)
            .Case("ISA_version",
                  isa.Major * 1000 + isa.Minor * 100 + isa.Stepping)
            .Case("ABI_version", kCodeObjectVersion)
            .Case("wavefrontsize64", chip.lanesPerWarp == 64)
            .Case("correctly_rounded_sqrt32", 1)
            .Default(0);
    option.setInitializer(
        llvm::ConstantInt::get(option.getValueType(), answer));
    option.setConstant(true);
    option.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
}

/// A memref with no memory space becomes a variable in the generic one, which
/// the back end cannot place.
static void makeVariablesPrivate(llvm::Function &function) {
  unsigned space = function.getDataLayout().getAllocaAddrSpace();
  for (llvm::Instruction &op :
       llvm::make_early_inc_range(llvm::instructions(function))) {
    auto *old = dyn_cast<llvm::AllocaInst>(&op);
    if (!old || old->getAddressSpace() == space)
      continue;
    llvm::IRBuilder<> b(old);
    llvm::AllocaInst *variable =
        b.CreateAlloca(old->getAllocatedType(), space, old->getArraySize());
    variable->setAlignment(old->getAlign());
    old->replaceAllUsesWith(b.CreateAddrSpaceCast(variable, old->getType()));
    old->eraseFromParent();
  }
}

namespace {
class AmdBackend : public Backend {
public:
  bool ownsOp(Operation *op) const override {
    return isAnyOf(op, {"amdgpu.", "rocdl."});
  }
  Error checkOp(Operation *op, const Chip &chip) const override {
    return amd::checkOp(op, chip);
  }
  StringRef getMathIntrinsic(Operation *op) const override;
  std::string getMathFunction(Operation *op, StringRef stem) const override {
    return (getMathPrefix() + stem +
            (op->getResult(0).getType().isF32() ? "_f32" : "_f64"))
        .str();
  }
  bool losesSignOfZero(Operation *op) const override {
    return isa<math::ExpM1Op>(op);
  }
  Error convertToLlvm(gpu::GPUModuleOp kernels,
                      const Chip &chip) const override {
    return convertToRocdl(kernels, chip);
  }
  StringRef getTriple() const override { return "amdgcn-amd-amdhsa"; }
  StringRef getMathPrefix() const override { return "__ocml_"; }
  llvm::Expected<std::string> findMathLibrary() const override {
    return findOcml();
  }
  void complete(llvm::Module &module, const Chip &chip) const override;
  void addLastPasses(llvm::ModulePassManager &passes) const override;
  llvm::CodeGenFileType getAssemblerInput() const override {
    return llvm::CodeGenFileType::ObjectFile;
  }
  const char *getBinaryFile() const override { return "kernels.hsaco"; }
  llvm::Expected<std::string> assemble(StringRef code, const Chip &chip,
                                       MLIRContext *context) const override;
  llvm::Expected<std::vector<Resources>>
  measure(StringRef assembly, const Chip &chip,
          bool takesSlowCode) const override;
};
} // namespace

StringRef AmdBackend::getMathIntrinsic(Operation *op) const {
  // LLVM has these as the library does, and an approximate exp2 is one
  // instruction.
  return llvm::StringSwitch<StringRef>(op->getName().stripDialect())
      .Case("exp2", mayBeApproximate(op) ? "llvm.amdgcn.exp2" : "llvm.exp2")
      .Case("log", "llvm.log")
      .Case("log2", "llvm.log2")
      .Case("log10", "llvm.log10")
      .Default("");
}

void AmdBackend::complete(llvm::Module &module, const Chip &chip) const {
  readLaunchSizes(module);
  answerOcml(module, chip);
  llvm::for_each(module, makeVariablesPrivate);
  module.setModuleFlag(llvm::Module::Error, "amdhsa_code_object_version",
                       kCodeObjectVersion);
}

void AmdBackend::addLastPasses(llvm::ModulePassManager &passes) const {
  // The optimiser splits some accesses, which the back end would join again.
  // Joining them here lets the simulator count what a card does.
  passes.addPass(
      llvm::createModuleToFunctionPassAdaptor(llvm::LoadStoreVectorizerPass()));
}

llvm::Expected<std::string> AmdBackend::assemble(StringRef code,
                                                 const Chip &chip,
                                                 MLIRContext *context) const {
  llvm::Expected<std::string> linker = findLinker();
  if (!linker)
    return linker;
  llvm::Expected<ToolOutput> output =
      runTool(*linker, code, "kernels.o", {"-shared", "--no-undefined"});
  if (!output)
    return output.takeError();
  output->warn(context);
  return std::move(output->binary);
}

llvm::Expected<std::vector<Resources>>
AmdBackend::measure(StringRef assembly, const Chip &chip,
                    bool takesSlowCode) const {
  return readResources(assembly.split("amdhsa.kernels:").second,
                       {"\n  - ", "\\.symbol: +([^ ]+)\\.kd",
                        "\\.vgpr_count: +([0-9]+)",
                        "\\.group_segment_fixed_size: +([0-9]+)",
                        "\\.private_segment_fixed_size: +([0-9]+)"});
}

void amd::registerBackend() { Backend::add<AmdBackend>(Vendor::Amd); }
