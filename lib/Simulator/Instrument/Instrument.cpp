//===- Instrument.cpp - Hardware ops as calls to the machine --------------===//

#include "Simulator/Instrument/Instrument.h"

#include "Simulator/Instrument/SiteBuilder.h"
#include "Simulator/Machine/Cluster.h"
#include "Support/Refusal.h"
#include "Support/RuntimeCalls.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace heddle;
using namespace heddle::sim;
using llvm::Error;
using llvm::formatv;

static constexpr unsigned kGlobalSpace = 1, kSharedSpace = 3;

/// Whether anything might be stored through `pointer`, or by a map there.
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
      } else if (!llvm::is_contained(
                     {"llvm.load", "nvvm.cp.async.shared.global",
                      "nvvm.prefetch", "nvvm.wmma.load", "rocdl.load.to.lds",
                      "rocdl.raw.ptr.buffer.load",
                      "nvvm.cp.async.bulk.tensor.shared.cluster.global"},
                     user->getName().getStringRef())) {
        return true;
      }
    }
  }
  return false;
}

/// Whether a generic pointer might be made from a shared one.
static bool castsSharedToGeneric(ArrayRef<Operation *> ops) {
  auto isIn = [](Value value, unsigned space) {
    return value.getType() ==
           LLVM::LLVMPointerType::get(value.getContext(), space);
  };
  bool makesInteger = false, makesGeneric = false;
  for (Operation *op : ops) {
    if (isa<LLVM::AddrSpaceCastOp>(op) &&
        isIn(op->getOperand(0), kSharedSpace) && isIn(op->getResult(0), 0))
      return true;
    makesInteger |=
        isa<LLVM::PtrToIntOp>(op) && isIn(op->getOperand(0), kSharedSpace);
    makesGeneric |= isa<LLVM::IntToPtrOp>(op) && isIn(op->getResult(0), 0);
  }
  return makesInteger && makesGeneric;
}

namespace {
class Instrumenter {
public:
  Instrumenter(LLVM::LLVMFuncOp source, ModuleOp host, const Chip &chip)
      : source(source), host(host), b(source.getLoc(), host, chip),
        kernel(b.kernel) {}

  llvm::Expected<Kernel> run(StringRef entryName);

private:
  void readLaunchBounds();
  Error placeSharedVariables();
  Error createEntry(StringRef name);
  Error rewrite(Operation *op);
  Error rewrite(LLVM::AddressOfOp op);
  Value useGlobal(LLVM::GlobalOp global);
  Error rewrite(LLVM::InlineAsmOp op);
  template <typename Op>
  Error rewriteAccess(Op op, Site::Kind kind, Type type, bool isAtomic);
  bool rewriteSpecial(Operation *op);

  LLVM::LLVMFuncOp source, entry;
  ModuleOp host;
  SiteBuilder b;
  Kernel &kernel;
  llvm::StringMap<uint64_t> sharedAddresses;
  bool castsShared = false;
  /// The loads that give a compare-and-swap loop its first guess.
  DenseSet<Operation *> guesses;
};
} // namespace

template <typename Op>
Error Instrumenter::rewriteAccess(Op op, Site::Kind kind, Type type,
                                  bool isAtomic) {
  OpOperand &pointer = op->getOpOperand(std::is_same_v<Op, LLVM::StoreOp>);
  unsigned space =
      cast<LLVM::LLVMPointerType>(pointer.get().getType()).getAddressSpace();
  if (space == kFatBufferSpace && (b.chip.vendor != Vendor::Amd || isAtomic))
    return refuseUnmodelled(op);

  // The back end splits an access into pieces as wide as its alignment.
  constexpr uint64_t kMaxPiece = 16;
  Site site{kind, isa<LLVM::LoadOp>(*op)    ? "ld"
                  : isa<LLVM::StoreOp>(*op) ? "st"
                                            : "atom"};
  site.isAtomic = isAtomic;
  kernel.runsInOrder |= isAtomic;
  site.bytes = b.dataLayout.getTypeSize(type);
  uint64_t natural = b.dataLayout.getTypeSize(getElementTypeOrSelf(type));
  if (auto vector = dyn_cast<VectorType>(type))
    site.bytes = llvm::divideCeil(
        vector.getNumElements() *
            b.dataLayout.getTypeSizeInBits(vector.getElementType()),
        8);
  site.pieceBytes = llvm::MinAlign(
      site.bytes | kMaxPiece,
      op.getAlignment().value_or(isa<VectorType>(type) ? kMaxPiece : natural));
  site.mayBeShared =
      space == kSharedSpace || (space != kGlobalSpace && castsShared);
  if (site.mayBeShared)
    b.refineShared(site.pieceBytes);
  if (space != kSharedSpace)
    kernel.globalGranule = std::min(kernel.globalGranule, site.pieceBytes);
  site.isBuffer = space == kFatBufferSpace;
  SmallVector<Value> operands = {b.addSite(site), b.toWord(pointer.get())};
  if (site.isBuffer)
    operands.push_back(b.getI32(0));
  pointer.set(b.call(site.isBuffer ? symbols::kAccessBuffer : symbols::kAccess,
                     b.getPointerType(), operands));
  // An atomic op keeps its own; the machine never gives it a misaligned
  // address.
  if (!isAtomic)
    op.setAlignment(1);
  op.removeSyncscopeAttr();
  return Error::success();
}

Error Instrumenter::placeSharedVariables() {
  // Dynamic memory comes after the static variables.
  llvm::SetVector<LLVM::GlobalOp> fixed, dynamic;
  for (auto op : source.getBody().getOps<LLVM::AddressOfOp>()) {
    auto global = SymbolTable::lookupNearestSymbolFrom<LLVM::GlobalOp>(
        source, op.getGlobalNameAttr());
    if (!global)
      return refuse(op, "the simulator does not model pointers to functions");
    if (global.getAddrSpace() != kSharedSpace)
      continue;
    (b.dataLayout.getTypeSize(global.getType()) != 0 ? fixed : dynamic)
        .insert(global);
  }
  if (fixed.size() >= SharedVariable::kMaxCount)
    return refuse(source,
                  formatv("the simulator models at most {0} shared variables",
                          SharedVariable::kMaxCount));
  uint64_t end = 0;
  auto place = [&](ArrayRef<LLVM::GlobalOp> globals) {
    constexpr uint64_t kMaxAlignment = 4096;
    uint64_t alignment = 1, bytes = 0;
    for (LLVM::GlobalOp global : globals) {
      bytes = b.dataLayout.getTypeSize(global.getType());
      alignment =
          std::clamp(global.getAlignment().value_or(
                         b.dataLayout.getTypeABIAlignment(global.getType())),
                     alignment, kMaxAlignment);
    }
    SharedVariable variable{bytes,
                            llvm::alignTo(end, 2 * alignment, alignment)};
    end = variable.offset + bytes;
    for (LLVM::GlobalOp global : globals)
      sharedAddresses[global.getName()] =
          variable.getAddress(kernel.shared.size());
    kernel.shared.push_back(variable);
  };
  for (LLVM::GlobalOp global : fixed)
    place(global);
  if (!dynamic.empty())
    place(dynamic.getArrayRef());
  return Error::success();
}

/// The device has its own copy of a global, which all kernels of a module
/// share.
Value Instrumenter::useGlobal(LLVM::GlobalOp global) {
  constexpr uint64_t kLeastAlignment = 256;
  std::string name =
      formatv("device.{0}.{1}",
              SymbolTable::getSymbolName(source->getParentOp()).getValue(),
              global.getName());
  if (!host.lookupSymbol(name)) {
    auto copy = cast<LLVM::GlobalOp>(
        OpBuilder::atBlockBegin(host.getBody()).clone(*global));
    copy.setName(name);
    copy.setAddrSpace(0);
    copy.setConstant(false);
    copy.setLinkage(LLVM::Linkage::External);
    copy.setAlignment(
        std::max(kLeastAlignment, global.getAlignment().value_or(1)));
  }
  if (!llvm::is_contained(
          llvm::map_range(kernel.globals, std::mem_fn(&Kernel::Global::symbol)),
          name))
    kernel.globals.push_back({name, b.dataLayout.getTypeSize(global.getType()),
                              !global.getConstant()});
  return b.toWord(LLVM::AddressOfOp::create(b, b.getPointerType(), name));
}

Error Instrumenter::rewrite(LLVM::AddressOfOp op) {
  auto global = SymbolTable::lookupNearestSymbolFrom<LLVM::GlobalOp>(
      source, op.getGlobalNameAttr());
  Value address =
      global.getAddrSpace() == kSharedSpace
          ? b.toWord(b.getI32(sharedAddresses.at(op.getGlobalName())))
          : useGlobal(global);
  op.replaceAllUsesWith(
      LLVM::IntToPtrOp::create(b, op.getType(), address).getResult());
  op.erase();
  return Error::success();
}

/// Empty assembly that returns its operand only stops code from moving.
Error Instrumenter::rewrite(LLVM::InlineAsmOp op) {
  if (!op.getAsmString().empty() || !op.getConstraints().ends_with(",0") ||
      !llvm::equal(op->getOperandTypes(), op->getResultTypes()))
    return refuseUnmodelled(op);
  op->replaceAllUsesWith(op->getOperands());
  op.erase();
  return Error::success();
}

bool Instrumenter::rewriteSpecial(Operation *op) {
  StringRef name = op->getName().getStringRef();
  if (!name.consume_front("nvvm.read.ptx.sreg.") &&
      !name.consume_front("rocdl."))
    return false;
  unsigned axis = 0;
  if (name.drop_back().ends_with(".")) {
    axis = name.back() - 'x';
    name = name.drop_back(2);
  }
  auto special = llvm::StringSwitch<std::optional<Special>>(name)
                     .Cases({"tid", "workitem.id"}, Special::ThreadId)
                     .Cases({"ctaid", "workgroup.id"}, Special::BlockId)
                     .Cases({"ntid", "workgroup.dim"}, Special::BlockSize)
                     .Cases({"nctaid", "grid.dim"}, Special::GridSize)
                     .Case("laneid", Special::LaneId)
                     .Case("cluster.ctaid", Special::BlockInCluster)
                     .Case("cluster.nctaid", Special::ClusterSize)
                     .Case("clusterid", Special::ClusterId)
                     .Case("cluster.ctarank", Special::RankInCluster)
                     .Case("nclusterid", Special::ClusterCount)
                     .Case("cluster.nctarank", Special::BlocksPerCluster)
                     .Case("warpid", Special::WarpId)
                     .Case("warpsize", Special::WarpSize)
                     .Default(std::nullopt);
  if (!special)
    return false;
  op->getResult(0).replaceAllUsesWith(
      b.call(symbols::kReadSpecial, b.getI32Type(),
             {b.getI32(llvm::to_underlying(*special)), b.getI32(axis)}));
  op->erase();
  return true;
}

Error Instrumenter::rewrite(Operation *op) {
  b.setInsertionPoint(op);
  b.setLoc(op->getLoc());
  if (rewriteSpecial(op))
    return Error::success();
  if (op->getName().getDialectNamespace() == "nvvm")
    return instrumentNvvm(b, op);
  if (op->getName().getDialectNamespace() == "rocdl" ||
      (b.chip.vendor == Vendor::Amd &&
       isa<LLVM::FenceOp, LLVM::InlineAsmOp>(op)))
    return instrumentRocdl(b, op);
  return TypeSwitch<Operation *, Error>(op)
      .Case<LLVM::AddressOfOp, LLVM::InlineAsmOp>(
          [&](auto typed) { return rewrite(typed); })
      .Case([&](LLVM::CallOp call) {
        return instrumentCall(b, call, source->getParentOp());
      })
      .Case([&](LLVM::LoadOp load) {
        return rewriteAccess(load, Site::Kind::Load, load.getType(),
                             load.getOrdering() !=
                                     LLVM::AtomicOrdering::not_atomic ||
                                 guesses.contains(load));
      })
      .Case([&](LLVM::StoreOp store) {
        return rewriteAccess(
            store, Site::Kind::Store, store.getValue().getType(),
            store.getOrdering() != LLVM::AtomicOrdering::not_atomic);
      })
      .Case<LLVM::AtomicRMWOp, LLVM::AtomicCmpXchgOp>([&](auto atomic) {
        return rewriteAccess(atomic, Site::Kind::Store,
                             atomic.getVal().getType(), true);
      })
      .Case([&](LLVM::Trap trap) -> Error {
        auto named = dyn_cast<NameLoc>(trap.getLoc());
        Site site{Site::Kind::FailAssertion};
        site.message = named ? named.getName().str() : "trap";
        site.text = kernel.location;
        b.replace(trap, site);
        return Error::success();
      })
      .Case([&](LLVM::FenceOp fence) -> Error {
        b.replace(fence, {Site::Kind::Hint, "fence"});
        return Error::success();
      })
      .Case([](LLVM::CallIntrinsicOp call) -> Error {
        // These are within two units of the last place of the exact power.
        if (llvm::is_contained({"llvm.amdgcn.exp2", "llvm.nvvm.ex2.approx.ftz"},
                               call.getIntrin()))
          call.setIntrin("llvm.exp2");

        // A target's own intrinsics have a longer name than "llvm.fabs".
        bool isMaths =
            call.getIntrin().count('.') == 1 && call.getNumResults() &&
            (call.getIntrin() == "llvm.ldexp" ||
             llvm::all_of(call->getOperandTypes(), llvm::IsaPred<FloatType>));
        return isMaths ? Error::success() : refuseUnmodelled(call);
      })
      .Default([](Operation *other) -> Error {
        bool isPlain = isa<LLVM::LLVMDialect>(other->getDialect()) &&
                       (isMemoryEffectFree(other) ||
                        isa<LLVM::AllocaOp, LLVM::AssumeOp, LLVM::StackSaveOp,
                            LLVM::StackRestoreOp, LLVM::UnreachableOp,
                            LLVM::LifetimeStartOp, LLVM::LifetimeEndOp>(other));
        return isPlain ? Error::success() : refuseUnmodelled(other);
      });
}

/// Makes the function that reads the kernel's arguments from an array of words,
/// and goes on with a copy of its body.
Error Instrumenter::createEntry(StringRef name) {
  b.setInsertionPointToEnd(host.getBody());
  entry = LLVM::LLVMFuncOp::create(
      b, name,
      LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(b.getContext()),
                                  b.getPointerType()));
  b.setInsertionPointToStart(entry.addEntryBlock(b));
  SmallVector<Value> arguments;
  for (BlockArgument argument : source.getArguments()) {
    using enum Kernel::Argument::Kind;
    Type type = argument.getType();
    bool isPointer = isa<LLVM::LLVMPointerType>(type);
    if (!isPointer &&
        (!type.isIntOrFloat() || type.getIntOrFloatBitWidth() > 64))
      return refuse(source,
                    formatv("the simulator cannot pass a kernel {0}", type));
    kernel.arguments.push_back(
        {isTensorMap(source, argument.getArgNumber()) ? TensorMap
         : isPointer                                  ? Pointer
                                                      : Scalar,
         static_cast<uint32_t>(b.dataLayout.getTypeSize(type)),
         isPointer && mayBeWritten(argument)});
    arguments.push_back(LLVM::LoadOp::create(
        b, type,
        b.advance(entry.getArgument(0), sizeof(uint64_t) * arguments.size())));
  }
  IRMapping mapping;
  source.getBody().cloneInto(&entry.getBody(), mapping);
  LLVM::BrOp::create(b, arguments, mapping.lookup(&source.front()));
  return Error::success();
}

void Instrumenter::readLaunchBounds() {
  if (auto size =
          source->getAttrOfType<DenseI32ArrayAttr>("gpu.known_block_size"))
    kernel.requiredThreads = llvm::product_of(size.asArrayRef());
  if (auto size =
          source->getAttrOfType<DenseI32ArrayAttr>("nvvm.cluster_dim")) {
    kernel.requiredCluster = {1, 1, 1};
    llvm::copy(size.asArrayRef().take_front(3), kernel.requiredCluster.begin());
  }
  // ptxas gives a kernel that moves registers all that its bounds allow.
  constexpr int64_t kRegisterFile = 65536, kMost = 255, kUnit = 8;
  auto blocks = source->getAttrOfType<IntegerAttr>("nvvm.minctasm");
  if (auto most = source->getAttrOfType<IntegerAttr>("nvvm.maxnreg"))
    kernel.entryRegisters = most.getInt() / kUnit * kUnit;
  else if (blocks && blocks.getInt() > 0 && kernel.requiredThreads)
    kernel.entryRegisters =
        std::min(kMost, kRegisterFile / blocks.getInt() /
                            static_cast<int64_t>(kernel.requiredThreads)) /
        kUnit * kUnit;
}

llvm::Expected<Kernel> Instrumenter::run(StringRef entryName) {
  kernel.name = source.getName();
  kernel.location = describe(source.getLoc());
  readLaunchBounds();
  if (Error error = inlineCalls(source))
    return error;
  if (Error error = placeSharedVariables())
    return error;
  if (Error error = createEntry(entryName))
    return error;

  scalarizeMaskedAccesses(b, entry.getBody());
  HeldLhs held = raiseWgmmaAssembly(b, entry.getBody());
  // Instrumenting wgmmas adds ops that are not the kernel's, and erases only
  // themselves and the moves of their accumulators.
  SmallVector<Operation *> ops;
  for (mlir::Block &block : llvm::drop_begin(entry.getBody()))
    for (Operation &op : block)
      if (!isa<LLVM::InsertValueOp, LLVM::ExtractValueOp>(op) &&
          op.getName().getStringRef() != "nvvm.wgmma.mma_async")
        ops.push_back(&op);
  castsShared = castsSharedToGeneric(ops);
  for (Operation *op : ops)
    if (auto swap = dyn_cast<LLVM::AtomicCmpXchgOp>(op))
      guesses.insert_range(swap.getPtr().getUsers());
  // Calls go first: they need to see the constants that they are given, and
  // replace the space of their arguments.
  auto calls = llvm::filter_to_vector(ops, llvm::IsaPred<LLVM::CallOp>);
  llvm::erase_if(ops, llvm::IsaPred<LLVM::AllocaOp, LLVM::CallOp>);
  ops.insert(ops.begin(), calls.begin(), calls.end());
  if (Error error = instrumentWgmmas(b, entry.getBody(), held))
    return error;
  for (Operation *op : ops)
    if (Error error = rewrite(op))
      return error;
  return std::move(kernel);
}

llvm::Expected<Kernel> sim::instrumentKernel(LLVM::LLVMFuncOp kernel,
                                             ModuleOp host, StringRef entryName,
                                             const Chip &chip) {
  return Instrumenter(kernel, host, chip).run(entryName);
}
