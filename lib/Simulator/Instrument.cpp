//===- Instrument.cpp - Hardware ops as calls to the machine --------------===//

#include "Simulator/Instrument.h"

#include "Simulator/Machine/Block.h"
#include "Support/Refusal.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace heddle;
using namespace heddle::sim;
using llvm::Error;
using llvm::formatv;

static constexpr unsigned kGlobalSpace = 1, kSharedSpace = 3;

static std::string describe(Location location) {
  auto file = location->findInstanceOf<FileLineColLoc>();
  if (!file)
    return "unknown";
  return formatv("{0}:{1}:{2}", file.getFilename().getValue(), file.getLine(),
                 file.getColumn());
}

static Error refuseUnmodelled(Operation *op) {
  return refuse(op,
                formatv("the simulator does not model '{0}'", op->getName()));
}

/// Whether anything might be stored through `pointer`.
static bool mayBeWritten(Value pointer) {
  llvm::SetVector<Value> derived;
  derived.insert(pointer);
  for (size_t i = 0; i < derived.size(); ++i) {
    for (OpOperand &use : derived[i].getUses()) {
      Operation *user = use.getOwner();
      if (auto branch = dyn_cast<BranchOpInterface>(user)) {
        if (auto argument =
                branch.getSuccessorBlockArgument(use.getOperandNumber()))
          derived.insert(*argument);
      } else if (isMemoryEffectFree(user)) {
        derived.insert_range(user->getResults());
      } else if (!isa<LLVM::LoadOp, NVVM::CpAsyncOp>(user)) {
        return true;
      }
    }
  }
  return false;
}

namespace {
class Instrumenter {
public:
  Instrumenter(LLVM::LLVMFuncOp source, ModuleOp host)
      : source(source), host(host), b(source.getLoc(), host.getContext()),
        pointer(LLVM::LLVMPointerType::get(host.getContext())) {}

  llvm::Expected<Kernel> run(StringRef entryName);

private:
  Error createEntry(StringRef name);
  Error rewrite(Operation *op);
  Error rewrite(LLVM::AddressOfOp op);
  Error rewrite(LLVM::CallOp op);
  Error rewrite(NVVM::CpAsyncOp op);
  Error rewrite(NVVM::LdMatrixOp op);
  Error rewrite(NVVM::MmaOp op);
  template <typename Op>
  Error rewriteAccess(Op op, Site::Kind kind, Type type);
  bool rewriteSpecial(Operation *op);
  void replaceByCall(Operation *op, StringRef callee, Site site,
                     ValueRange operands = {});
  void replaceByWarpMeeting(Operation *op, Site site, ValueRange operands);

  Value addSite(Site site);
  Value call(StringRef name, Type result, ValueRange operands);
  Value getI32(uint64_t value) {
    return LLVM::ConstantOp::create(b, b.getI32Type(),
                                    static_cast<int64_t>(value));
  }
  Value toInteger(Value address) {
    return LLVM::PtrToIntOp::create(b, b.getI64Type(), address);
  }
  Value advance(Value base, uint64_t bytes) {
    return LLVM::GEPOp::create(
        b, pointer, b.getI8Type(), base,
        ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(bytes)});
  }

  LLVM::LLVMFuncOp source, entry;
  ModuleOp host;
  ImplicitLocOpBuilder b;
  Type pointer;
  DataLayout dataLayout;
  /// Where a thread leaves the operands of a warp-wide instruction.
  Value registers;
  llvm::SetVector<Operation *> sharedGlobals;
  /// Whether a generic pointer might have been made from a shared one.
  bool castsShared = false;
  Kernel kernel;
};
} // namespace

Value Instrumenter::addSite(Site site) {
  site.location = describe(b.getLoc());
  kernel.sites.push_back(std::move(site));
  return getI32(kernel.sites.size() - 1);
}

Value Instrumenter::call(StringRef name, Type result, ValueRange operands) {
  auto callee = host.lookupSymbol<LLVM::LLVMFuncOp>(name);
  if (!callee) {
    auto builder = OpBuilder::atBlockBegin(host.getBody());
    callee = LLVM::LLVMFuncOp::create(
        builder, host.getLoc(), name,
        LLVM::LLVMFunctionType::get(
            result ? result : LLVM::LLVMVoidType::get(b.getContext()),
            llvm::to_vector(operands.getTypes())));
  }
  return LLVM::CallOp::create(b, callee, operands).getResult();
}

void Instrumenter::replaceByCall(Operation *op, StringRef callee, Site site,
                                 ValueRange operands) {
  SmallVector<Value> all = {addSite(std::move(site))};
  llvm::append_range(all, operands);
  call(callee, nullptr, all);
  op->erase();
}

void Instrumenter::replaceByWarpMeeting(Operation *op, Site site,
                                        ValueRange operands) {
  uint64_t offset = 0;
  for (Value operand : operands) {
    LLVM::StoreOp::create(b, operand, advance(registers, offset), 4);
    offset += dataLayout.getTypeSize(operand.getType());
  }
  call(symbols::kMeetWarp, nullptr, {addSite(std::move(site)), registers});
  Value result = op->getResult(0);
  result.replaceAllUsesWith(
      LLVM::LoadOp::create(b, result.getType(), registers, 4));
  op->erase();
}

template <typename Op>
Error Instrumenter::rewriteAccess(Op op, Site::Kind kind, Type type) {
  if (op.getOrdering() != LLVM::AtomicOrdering::not_atomic)
    return refuseUnmodelled(op);
  // The back end splits an access into pieces as wide as its alignment.
  constexpr uint64_t kMaxPiece = 16;
  Site site{kind, kind == Site::Kind::Load ? "ld" : "st"};
  site.bytes = dataLayout.getTypeSize(type);
  uint64_t natural = dataLayout.getTypeSize(getElementTypeOrSelf(type));
  if (auto vector = dyn_cast<VectorType>(type))
    site.bytes =
        llvm::divideCeil(vector.getNumElements() * dataLayout.getTypeSizeInBits(
                                                       vector.getElementType()),
                         8);
  site.pieceBytes = llvm::MinAlign(
      site.bytes | kMaxPiece,
      op.getAlignment().value_or(isa<VectorType>(type) ? kMaxPiece : natural));

  unsigned space = op.getAddr().getType().getAddressSpace();
  site.mayBeShared =
      space == kSharedSpace || (space != kGlobalSpace && castsShared);
  if (site.mayBeShared)
    kernel.sharedGranule = std::min(kernel.sharedGranule, site.pieceBytes);
  if (space != kSharedSpace)
    kernel.globalGranule = std::min(kernel.globalGranule, site.pieceBytes);
  Value checked =
      call(symbols::kAccess, pointer, {addSite(site), toInteger(op.getAddr())});
  op.getAddrMutable().assign(checked);
  op.setAlignment(1);
  return Error::success();
}

Error Instrumenter::rewrite(LLVM::AddressOfOp op) {
  auto global = SymbolTable::lookupNearestSymbolFrom<LLVM::GlobalOp>(
      source, op.getGlobalNameAttr());
  if (!global || global.getAddrSpace() != kSharedSpace)
    return refuse(op, "the simulator models only globals in shared memory");
  if (sharedGlobals.insert(global)) {
    constexpr uint64_t kMaxAlignment = 4096;
    kernel.shared.push_back(
        {dataLayout.getTypeSize(global.getType()),
         std::min(kMaxAlignment,
                  global.getAlignment().value_or(
                      dataLayout.getTypeABIAlignment(global.getType())))});
  }
  auto getIndex = [&](Operation *known) {
    return llvm::find(sharedGlobals, known) - sharedGlobals.begin();
  };
  uint64_t index = getIndex(global);
  // Every dynamic variable starts at the same address.
  if (!kernel.shared[index].bytes)
    index = std::ranges::find(kernel.shared, 0U, &SharedVariable::bytes) -
            kernel.shared.begin();
  if (index >= SharedVariable::kMaxCount)
    return refuse(op,
                  formatv("the simulator models at most {0} shared variables",
                          SharedVariable::kMaxCount));
  Value address = LLVM::ConstantOp::create(
      b, b.getI64Type(),
      static_cast<int64_t>(kernel.shared[index].getAddress(index)));
  op.replaceAllUsesWith(
      LLVM::IntToPtrOp::create(b, op.getType(), address).getResult());
  op.erase();
  return Error::success();
}

/// The vendors' maths functions run as the C library's of the same name.
Error Instrumenter::rewrite(LLVM::CallOp op) {
  StringRef name = op.getCallee().value_or("");
  std::string hostName;
  if (name.consume_front("__nv_fast_") || name.consume_front("__nv_"))
    hostName = name;
  else if (name.consume_front("__ocml_") && !name.ends_with("_f16"))
    hostName = (name.drop_back(4) + (name.ends_with("_f32") ? "f" : "")).str();
  if (hostName.empty() || !op.getResult())
    return refuse(op, "the simulator does not model a kernel's call to @" +
                          op.getCallee().value_or("(indirect)"));
  op.getResult().replaceAllUsesWith(
      call(hostName, op.getResult().getType(), op.getArgOperands()));
  op.erase();
  return Error::success();
}

Error Instrumenter::rewrite(NVVM::CpAsyncOp op) {
  Site site{Site::Kind::AsyncCopy,
            formatv("cp.async.{0}.{1}", stringifyEnum(op.getModifier()),
                    op.getSize())};
  site.bytes = site.pieceBytes = op.getSize();
  kernel.sharedGranule = std::min(kernel.sharedGranule, site.bytes);
  kernel.globalGranule = std::min(kernel.globalGranule, site.bytes);
  replaceByCall(op, symbols::kCopyAsync, site,
                {toInteger(op.getDst()), toInteger(op.getSrc()),
                 op.getCpSize() ? op.getCpSize() : getI32(op.getSize())});
  return Error::success();
}

Error Instrumenter::rewrite(NVVM::LdMatrixOp op) {
  if (op.getEltType() != NVVM::LdStMatrixEltType::B16)
    return refuseUnmodelled(op);
  Site site{Site::Kind::LoadMatrix};
  site.bytes = site.pieceBytes = 16;
  site.count = op.getNum();
  site.isTransposed = op.getLayout() == NVVM::MMALayout::col;
  site.name = formatv("ldmatrix.x{0}{1}", site.count,
                      site.isTransposed ? ".trans" : "");
  replaceByWarpMeeting(op, site, toInteger(op.getPtr()));
  return Error::success();
}

static std::optional<Element> getElement(std::optional<NVVM::MMATypes> type) {
  return llvm::StringSwitch<std::optional<Element>>(type ? stringifyEnum(*type)
                                                         : "")
      .Case("f16", Element::F16)
      .Case("bf16", Element::BF16)
      .Case("tf32", Element::TF32)
      .Case("f32", Element::F32)
      .Case("f64", Element::F64)
      .Case("s8", Element::S8)
      .Case("u8", Element::U8)
      .Case("s32", Element::S32)
      .Default(std::nullopt);
}

Error Instrumenter::rewrite(NVVM::MmaOp op) {
  std::optional<Element> lhs = getElement(op.getMultiplicandAPtxType());
  std::optional<Element> rhs = getElement(op.getMultiplicandBPtxType());
  std::optional<Element> acc = getElement(op.accumPtxType());
  if (!lhs || !rhs || !acc || op.accumPtxType() != op.resultPtxType())
    return refuseUnmodelled(op);
  Site site{Site::Kind::Mma};
  site.mma = {op.getShape().getM(),
              op.getShape().getK(),
              *lhs,
              *rhs,
              *acc,
              op.getIntOverflowBehavior() == NVVM::MMAIntOverflow::satfinite};
  if (!isModelled(site.mma) || op.getLayoutA() != NVVM::MMALayout::row ||
      op.getLayoutB() != NVVM::MMALayout::col)
    return refuseUnmodelled(op);
  site.name = formatv("mma.sync.m{0}n8k{1}.{2}.{3}", site.mma.m, site.mma.k,
                      stringifyEnum(op.accumPtxType()),
                      stringifyEnum(*op.getMultiplicandAPtxType()));
  replaceByWarpMeeting(op, site, op.getOperands());
  return Error::success();
}

bool Instrumenter::rewriteSpecial(Operation *op) {
  StringRef name = op->getName().getStringRef();
  if (!name.consume_front("nvvm.read.ptx.sreg.") &&
      !name.consume_front("rocdl."))
    return false;
  auto [stem, axis] = name.rsplit('.');
  auto special = llvm::StringSwitch<std::optional<Special>>(stem)
                     .Cases({"tid", "workitem.id"}, Special::ThreadId)
                     .Cases({"ctaid", "workgroup.id"}, Special::BlockId)
                     .Case("ntid", Special::BlockSize)
                     .Case("nctaid", Special::GridSize)
                     .Case("laneid", Special::LaneId)
                     .Default(std::nullopt);
  if (!special)
    return false;
  op->getResult(0).replaceAllUsesWith(
      call(symbols::kReadSpecial, b.getI32Type(),
           {getI32(llvm::to_underlying(*special)),
            getI32(axis.empty() ? 0 : axis.front() - 'x')}));
  op->erase();
  return true;
}

Error Instrumenter::rewrite(Operation *op) {
  b.setInsertionPoint(op);
  b.setLoc(op->getLoc());
  StringRef name = op->getName().getStringRef();
  if (llvm::is_contained({"nvvm.barrier0", "nvvm.barrier", "rocdl.barrier"},
                         name) &&
      !op->getNumOperands()) {
    replaceByCall(op, symbols::kMeetBlock, {Site::Kind::Barrier, "barrier"});
  } else if (isa<NVVM::CpAsyncCommitGroupOp>(op)) {
    replaceByCall(op, symbols::kCommitGroup,
                  {Site::Kind::AsyncCommit, "cp.async.commit_group"});
  } else if (auto wait = dyn_cast<NVVM::CpAsyncWaitGroupOp>(op)) {
    Site site{Site::Kind::AsyncWait, "cp.async.wait_group"};
    site.count = wait.getN();
    replaceByCall(op, symbols::kWaitForGroups, site);
  } else if (!rewriteSpecial(op)) {
    return TypeSwitch<Operation *, Error>(op)
        .Case<LLVM::AddressOfOp, LLVM::CallOp, NVVM::CpAsyncOp,
              NVVM::LdMatrixOp, NVVM::MmaOp>(
            [&](auto typed) { return rewrite(typed); })
        .Case([&](LLVM::LoadOp load) {
          return rewriteAccess(load, Site::Kind::Load, load.getType());
        })
        .Case([&](LLVM::StoreOp store) {
          return rewriteAccess(store, Site::Kind::Store,
                               store.getValue().getType());
        })
        .Case([](LLVM::CallIntrinsicOp call) -> Error {
          // A target's own intrinsics have a longer name than "llvm.fabs".
          bool isMaths =
              call.getIntrin().count('.') == 1 && call.getNumResults() &&
              llvm::all_of(call->getOperandTypes(), llvm::IsaPred<FloatType>);
          return isMaths ? Error::success() : refuseUnmodelled(call);
        })
        .Default([](Operation *other) -> Error {
          bool isPlain =
              isa<LLVM::LLVMDialect>(other->getDialect()) &&
              !isa<LLVM::InlineAsmOp>(other) &&
              (isMemoryEffectFree(other) ||
               isa<LLVM::AllocaOp, LLVM::AssumeOp, LLVM::StackSaveOp,
                   LLVM::StackRestoreOp, LLVM::UnreachableOp>(other));
          return isPlain ? Error::success() : refuseUnmodelled(other);
        });
  }
  return Error::success();
}

/// Makes the function that reads the kernel's arguments from an array of words,
/// and goes on with a copy of its body.
Error Instrumenter::createEntry(StringRef name) {
  b.setInsertionPointToEnd(host.getBody());
  entry = LLVM::LLVMFuncOp::create(
      b, name,
      LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(b.getContext()),
                                  pointer));
  b.setInsertionPointToStart(entry.addEntryBlock(b));
  constexpr uint64_t kRegisterBytes = 64;
  registers = LLVM::AllocaOp::create(b, pointer, b.getI8Type(),
                                     getI32(kRegisterBytes), 16);
  SmallVector<Value> arguments;
  for (BlockArgument argument : source.getArguments()) {
    Type type = argument.getType();
    bool isPointer = isa<LLVM::LLVMPointerType>(type);
    if (!isPointer &&
        (!type.isIntOrFloat() || type.getIntOrFloatBitWidth() > 64))
      return refuse(source,
                    formatv("the simulator cannot pass a kernel {0}", type));
    kernel.arguments.push_back(!isPointer ? Kernel::Argument::Scalar
                               : mayBeWritten(argument)
                                   ? Kernel::Argument::Pointer
                                   : Kernel::Argument::ReadOnlyPointer);
    kernel.argumentBytes.push_back(dataLayout.getTypeSize(type));
    arguments.push_back(LLVM::LoadOp::create(
        b, type,
        advance(entry.getArgument(0), sizeof(uint64_t) * arguments.size())));
  }
  IRMapping mapping;
  source.getBody().cloneInto(&entry.getBody(), mapping);
  LLVM::BrOp::create(b, arguments, mapping.lookup(&source.front()));
  return Error::success();
}

llvm::Expected<Kernel> Instrumenter::run(StringRef entryName) {
  kernel.name = source.getName();
  kernel.location = describe(source.getLoc());
  if (auto size =
          source->getAttrOfType<DenseI32ArrayAttr>("gpu.known_block_size"))
    kernel.requiredThreads = llvm::product_of(size.asArrayRef());
  if (Error error = createEntry(entryName))
    return error;
  SmallVector<Operation *> ops;
  for (mlir::Block &block : llvm::drop_begin(entry.getBody()))
    llvm::append_range(ops, llvm::make_pointer_range(block));
  castsShared = llvm::any_of(ops, [](Operation *op) {
    return isa<LLVM::AddrSpaceCastOp, LLVM::PtrToIntOp>(op) &&
           op->getOperand(0).getType() ==
               LLVM::LLVMPointerType::get(op->getContext(), kSharedSpace);
  });
  for (Operation *op : ops)
    if (Error error = rewrite(op))
      return error;
  return std::move(kernel);
}

llvm::Expected<Kernel> sim::instrumentKernel(LLVM::LLVMFuncOp kernel,
                                             ModuleOp host,
                                             StringRef entryName) {
  return Instrumenter(kernel, host).run(entryName);
}
