//===- Origins.cpp - Where a kernel's values come from --------------------===//

#include "Analysis/Origins.h"
#include "Analysis/Aliasing.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace heddle;

Operation *heddle::getHandWrittenKernel(Operation *op) {
  if (auto launch = op->getParentOfType<gpu::LaunchOp>())
    return launch;
  auto function = op->getParentOfType<gpu::GPUFuncOp>();
  return function && function.isKernel() ? function : nullptr;
}

Operation *heddle::getKernelOrFunction(Operation *op) {
  Operation *kernel = getHandWrittenKernel(op);
  return kernel ? kernel : op->getParentOfType<FunctionOpInterface>();
}

SmallVector<gpu::LaunchFuncOp> heddle::findLaunches(gpu::GPUFuncOp kernel) {
  SmallVector<gpu::LaunchFuncOp> launches;
  auto kernels = dyn_cast<gpu::GPUModuleOp>(kernel->getParentOp());
  if (!kernels || !kernels->getParentOp())
    return launches;
  for (auto host : kernels->getParentRegion()->getOps<FunctionOpInterface>())
    host.walk([&](gpu::LaunchFuncOp launch) {
      if (launch.getKernelModuleName() == kernels.getName() &&
          launch.getKernelName() == kernel.getName())
        launches.push_back(launch);
    });
  return launches;
}

static std::optional<BlockSize> getConstantSize(gpu::KernelDim3 values) {
  BlockSize size{getConstantIntValue(values.x).value_or(0),
                 getConstantIntValue(values.y).value_or(0),
                 getConstantIntValue(values.z).value_or(0)};
  return std::ranges::min(size) > 0 ? std::optional(size) : std::nullopt;
}

std::optional<BlockSize> heddle::getBlockSize(Operation *kernel) {
  std::optional<BlockSize> size;
  if (auto launch = dyn_cast_if_present<gpu::LaunchOp>(kernel)) {
    size = getConstantSize(launch.getBlockSizeOperandValues());
  } else if (auto function = dyn_cast_if_present<gpu::GPUFuncOp>(kernel)) {
    auto known = function.getKnownBlockSizeAttr();
    if (!known)
      known = kernel->getAttrOfType<DenseI32ArrayAttr>("gpu.known_block_size");
    if (known && known.size() == 3)
      size = {known[0], known[1], known[2]};
    for (gpu::LaunchFuncOp launch :
         size ? SmallVector<gpu::LaunchFuncOp>() : findLaunches(function)) {
      auto own = getConstantSize(launch.getBlockSizeOperandValues());
      if (!own || (size && own != size))
        return std::nullopt;
      size = own;
    }
  }
  constexpr int64_t kMaxThreads = 1024;
  bool isLegal = size && std::ranges::min(*size) > 0 &&
                 std::ranges::max(*size) <= kMaxThreads &&
                 llvm::product_of(*size) <= kMaxThreads;
  return isLegal ? size : std::nullopt;
}

/// What the calls and launches in sight pass for `argument`.
static SmallVector<Value> getPassedValues(BlockArgument argument) {
  SmallVector<Value> passed;
  auto function =
      dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
  unsigned number = argument.getArgNumber();
  if (!function || !argument.getOwner()->isEntryBlock() ||
      number >= function.getNumArguments() || !function->getParentOp())
    return passed;
  if (auto kernel = dyn_cast<gpu::GPUFuncOp>(*function))
    for (gpu::LaunchFuncOp launch : findLaunches(kernel))
      passed.push_back(launch.getKernelOperand(number));
  function->getParentOp()->walk([&](func::CallOp call) {
    if (call.getCallee() == function.getName() &&
        SymbolTable::lookupNearestSymbolFrom(call, call.getCalleeAttr()) ==
            function)
      passed.push_back(call.getOperand(number));
  });
  return passed;
}

SmallVector<Value> heddle::getIncomingValues(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *op =
      argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return {select.getTrueValue(), select.getFalseValue()};
  if (isa<scf::ForOp, affine::AffineForOp>(op)) {
    auto loop = cast<LoopLikeOpInterface>(op);
    if (argument && argument.getArgNumber() == 0)
      return {};
    unsigned index = argument ? argument.getArgNumber() - 1
                              : cast<OpResult>(value).getResultNumber();
    return {loop.getInits()[index], loop.getYieldedValues()[index]};
  }
  if (isa<scf::IfOp, affine::AffineIfOp>(op))
    return llvm::map_to_vector(op->getRegions(), [&](Region &side) {
      return side.front().getTerminator()->getOperand(
          cast<OpResult>(value).getResultNumber());
    });
  if (auto launch = dyn_cast<gpu::LaunchOp>(op); launch && argument) {
    // The sizes follow the block's and the thread's ids.
    constexpr unsigned kIds = 6;
    unsigned size = argument.getArgNumber() - kIds;
    if (size < kIds && argument.getOwner()->isEntryBlock())
      return {op->getOperand(launch.getAsyncDependencies().size() + size)};
  }
  // Anyone may call a public function, with anything.
  auto function = dyn_cast<func::FuncOp>(op);
  if (argument && (!function || function.isPrivate()))
    return getPassedValues(argument);
  return {};
}

llvm::SetVector<Value> heddle::getRoots(Value memref) {
  llvm::SetVector<Value> seen, roots;
  seen.insert(memref);
  for (size_t i = 0; i < seen.size(); ++i) {
    Value value = seen[i];
    SmallVector<Value> sources = getIncomingValues(value);
    if (Value source = sources.empty() ? getViewSource(value) : Value())
      sources = {source};
    if (sources.empty()) {
      roots.insert(value);
      if (auto argument = dyn_cast<BlockArgument>(value))
        sources = getPassedValues(argument);
    }
    seen.insert_range(sources);
  }
  return roots;
}

MemoryKind heddle::getDeclaredMemory(Type memref) {
  auto type = dyn_cast<BaseMemRefType>(memref);
  Attribute space = type ? type.getMemorySpace() : Attribute();
  int64_t number = 0;
  if (auto integer = dyn_cast_if_present<IntegerAttr>(space))
    number = integer.getValue().getSExtValue();
  if (auto named = dyn_cast_if_present<gpu::AddressSpaceAttr>(space))
    number = named.getValue() == gpu::AddressSpace::Global      ? 1
             : named.getValue() == gpu::AddressSpace::Workgroup ? 3
                                                                : 5;
  // Both vendors number these alike.
  return number == 1   ? MemoryKind::Global
         : number == 3 ? MemoryKind::Shared
         : number == 5 ? MemoryKind::Private
                       : MemoryKind::Unknown;
}

static MemoryKind getMemoryOfRoot(Value root, Operation *user) {
  if (MemoryKind kind = getDeclaredMemory(root.getType());
      kind != MemoryKind::Unknown)
    return kind;
  auto type = dyn_cast<BaseMemRefType>(root.getType());
  if (type && type.getMemorySpace())
    return MemoryKind::Unknown;
  // Whatever the host hands to a kernel is global.
  Operation *owner = root.getParentBlock()->getParentOp();
  bool isOnDevice = isa<gpu::LaunchOp>(owner) ||
                    owner->getParentOfType<gpu::LaunchOp>() ||
                    owner->getParentOfType<gpu::GPUModuleOp>();
  bool userIsOnDevice =
      getHandWrittenKernel(user) || user->getParentOfType<gpu::GPUModuleOp>();
  if ((userIsOnDevice && !isOnDevice) ||
      root.getDefiningOp<memref::GetGlobalOp>())
    return MemoryKind::Global;
  if (getAllocation(root) || isAttribution(root))
    return MemoryKind::Private;
  return isDistinctBuffer(root) ? MemoryKind::Global : MemoryKind::Unknown;
}

MemoryKind heddle::getMemory(Value memref, Operation *user) {
  if (MemoryKind kind = getDeclaredMemory(memref.getType());
      kind != MemoryKind::Unknown)
    return kind;
  auto kinds = llvm::map_to_vector(getRoots(memref), [&](Value root) {
    return getMemoryOfRoot(root, user);
  });
  return !kinds.empty() && llvm::all_equal(kinds) ? kinds.front()
                                                  : MemoryKind::Unknown;
}

bool heddle::isAttribution(Value root) {
  auto argument = dyn_cast<BlockArgument>(root);
  if (!argument || !argument.getOwner()->isEntryBlock() ||
      !isa<MemRefType>(root.getType()))
    return false;
  Operation *owner = argument.getOwner()->getParentOp();
  auto function = dyn_cast<gpu::GPUFuncOp>(owner);
  return function ? argument.getArgNumber() >= function.getNumArguments()
                  : isa<gpu::LaunchOp>(owner);
}

bool heddle::isDynamicShared(Value root) {
  auto global = root.getDefiningOp<memref::GetGlobalOp>();
  return global ? getDeclaredMemory(global.getType()) == MemoryKind::Shared &&
                      global.getType().getNumElements() == 0
                : bool(root.getDefiningOp<gpu::DynamicSharedMemoryOp>());
}

bool heddle::isSameBuffer(Value a, Value b) {
  auto globalA = a.getDefiningOp<memref::GetGlobalOp>();
  auto globalB = b.getDefiningOp<memref::GetGlobalOp>();
  return a == b || (isDynamicShared(a) && isDynamicShared(b)) ||
         (globalA && globalB && globalA.getName() == globalB.getName());
}

bool heddle::mayShareBuffer(Value a, Value b) {
  auto isKnown = [](Value root) {
    return isDistinctBuffer(root) || isAttribution(root) ||
           isDynamicShared(root);
  };
  MemoryKind kindA = getDeclaredMemory(a.getType());
  MemoryKind kindB = getDeclaredMemory(b.getType());
  if (kindA != kindB && kindA != MemoryKind::Unknown &&
      kindB != MemoryKind::Unknown)
    return false;
  llvm::SetVector<Value> others = getRoots(b);
  for (Value x : getRoots(a))
    for (Value y : others)
      if (isSameBuffer(x, y) || !isKnown(x) || !isKnown(y))
        return true;
  return false;
}
