//===- Outline.cpp - Turns a gpu.launch into a gpu.func -------------------===//

#include "Threads/HandWritten/Outline.h"
#include "Analysis/Origins.h"
#include "Support/Rewrite.h"
#include "Support/RuntimeCalls.h"
#include "Threads/HandWritten/Variables.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace heddle;

/// Copies what `kernel` refers to, directly or not, from `host` to its module.
static void copySymbols(gpu::GPUFuncOp kernel, SymbolTable &host) {
  SymbolTable own(kernel->getParentOp());
  SmallVector<Operation *> pending = {kernel};
  while (!pending.empty()) {
    auto uses = SymbolTable::getSymbolUses(pending.pop_back_val());
    if (!uses)
      continue;
    for (const SymbolTable::SymbolUse &use : *uses) {
      StringAttr name = use.getSymbolRef().getRootReference();
      if (!own.lookup(name) && host.lookup(name))
        own.insert(pending.emplace_back(host.lookup(name)->clone()));
    }
  }
}

template <typename Op>
static void replaceIds(ImplicitLocOpBuilder &b, gpu::KernelDim3 ids) {
  for (auto [dim, id] : llvm::enumerate(std::array{ids.x, ids.y, ids.z}))
    if (!id.use_empty())
      Value(id).replaceAllUsesWith(
          Op::create(b, static_cast<gpu::Dimension>(dim)));
}

/// Moves the body of `launch` into `kernel`, whose arguments are `operands`.
static void moveBody(gpu::LaunchOp launch, gpu::GPUFuncOp kernel,
                     ArrayRef<Value> operands, ArrayRef<Value> constants) {
  auto b = ImplicitLocOpBuilder::atBlockBegin(launch.getLoc(), &kernel.front());
  Region &body = launch.getBody();
  for (Value constant : constants)
    replaceAllUsesInRegionWith(
        constant, b.clone(*constant.getDefiningOp())->getResult(0), body);
  SmallVector<Value> outers(operands);
  llvm::append_range(outers, launch.getWorkgroupAttributions());
  llvm::append_range(outers, launch.getPrivateAttributions());
  for (auto [outer, inner] : llvm::zip(outers, kernel.front().getArguments()))
    replaceAllUsesInRegionWith(outer, inner, body);
  replaceIds<gpu::BlockIdOp>(b, launch.getBlockIds());
  replaceIds<gpu::ThreadIdOp>(b, launch.getThreadIds());
  replaceIds<gpu::GridDimOp>(b, launch.getGridSize());
  replaceIds<gpu::BlockDimOp>(b, launch.getBlockSize());
  if (launch.hasClusterSize()) {
    replaceIds<gpu::ClusterIdOp>(b, *launch.getClusterIds());
    replaceIds<gpu::ClusterDimOp>(b, *launch.getClusterSize());
  }
  kernel.front().getOperations().splice(kernel.front().end(),
                                        body.front().getOperations());
  kernel.getBody().getBlocks().splice(kernel.getBody().end(), body.getBlocks(),
                                      std::next(body.begin()), body.end());
  for (auto end : llvm::to_vector(kernel.getOps<gpu::TerminatorOp>())) {
    b.setInsertionPoint(end);
    gpu::ReturnOp::create(b);
    end.erase();
  }
}

gpu::GPUFuncOp heddle::outlineLaunch(RewriterBase &rewriter,
                                     gpu::LaunchOp launch) {
  sinkSharedMemory(rewriter, launch->getParentOfType<FunctionOpInterface>());
  llvm::SetVector<Value> captures;
  getUsedValuesDefinedAbove(launch.getBody(), captures);
  SmallVector<Value> operands, constants;
  for (Value value : captures)
    (matchPattern(value, m_Constant()) ? constants : operands).push_back(value);

  ImplicitLocOpBuilder b(launch.getLoc(), launch.getContext());
  auto function = launch->getParentOfType<FunctionOpInterface>();
  std::string name = getKernelName((function.getName() + "_kernel").str());
  SymbolTable host(SymbolTable::getNearestSymbolTable(launch));
  host.getOp()->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                        b.getUnitAttr());
  auto module = gpu::GPUModuleOp::create(b, name);
  host.insert(module, std::next(function->getIterator()));
  b.setInsertionPointToStart(module.getBody());
  auto kernel = gpu::GPUFuncOp::create(
      b, module.getName(),
      b.getFunctionType(ValueRange(operands).getTypes(), {}),
      ValueRange(launch.getWorkgroupAttributions()).getTypes(),
      ValueRange(launch.getPrivateAttributions()).getTypes());
  kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
  if (std::optional<BlockSize> size = getBlockSize(launch))
    kernel.setKnownBlockSize(llvm::to_vector_of<int32_t>(*size));
  for (auto [index, operand] : llvm::enumerate(operands))
    if (TensorMapCall::match(operand.getDefiningOp()))
      markAsTensorMap(kernel, index);
  moveBody(launch, kernel, operands, constants);
  copySymbols(kernel, host);

  b.setInsertionPoint(launch);
  Value token = launch.getAsyncToken();
  auto call = gpu::LaunchFuncOp::create(
      b, kernel, launch.getGridSizeOperandValues(),
      launch.getBlockSizeOperandValues(), launch.getDynamicSharedMemorySize(),
      operands, token ? token.getType() : Type(), launch.getAsyncDependencies(),
      launch.getClusterSizeOperandValues());
  notifySuccessor(rewriter, launch, kernel);
  launch->replaceAllUsesWith(call);
  launch.erase();
  return kernel;
}
