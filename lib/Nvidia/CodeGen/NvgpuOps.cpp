//===- NvgpuOps.cpp - What upstream's nvgpu lowering gets wrong -----------===//

#include "Nvidia/CodeGen/NvgpuOps.h"
#include "Analysis/Origins.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Support/RuntimeCalls.h"
#include "Threads/HandWritten/ThreadScope.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;
using llvm::formatv;

/// These cancel against the casts that upstream's conversion leaves.
static Value reinterpret(ImplicitLocOpBuilder &b, Type type, Value value) {
  return UnrealizedConversionCastOp::create(b, type, value).getResult(0);
}

static llvm::Expected<Value> buildMap(Value descriptor) {
  auto op = descriptor.getDefiningOp<nvgpu::TmaCreateDescriptorOp>();
  auto ranking = op ? op.getTensor().getDefiningOp<memref::CastOp>() : nullptr;
  auto type =
      ranking ? dyn_cast<MemRefType>(ranking.getSource().getType()) : nullptr;
  if (!type || !type.isStrided() || !type.isLastDimUnitStride() ||
      !type.getElementType().isIntOrIndexOrFloat() || !type.getRank() ||
      type.getRank() > TensorMapCall::kMaxRank ||
      type.getRank() != std::ssize(op.getBoxDimensions()))
    return refuse(
        descriptor.getLoc(),
        "a kernel's tensor map must come straight from "
        "nvgpu.tma.create.descriptor, "
        "on a cast of a memref with contiguous rows and the box's rank");
  nvgpu::TensorMapDescriptorType kind = op.getType();
  if (kind.getOob() != nvgpu::TensorMapOOBKind::OOB_ZERO)
    return refuse(op, "a tensor map can fill only with zeros");
  // Each kind after the first has twice the bytes of the one before.
  auto getBytes = [](auto choice, int64_t first) {
    auto number = llvm::to_underlying(choice);
    return number ? first << (number - 1) : 0;
  };
  ImplicitLocOpBuilder b(op.getLoc(), op);
  return TensorMapCall::describe(b, ranking.getSource(), op.getBoxDimensions(),
                                 getBytes(kind.getSwizzle(), 32),
                                 getBytes(kind.getL2promo(), 64))
      .create(b);
}

Error heddle::lowerTensorMaps(ModuleOp module) {
  SmallVector<BlockArgument> maps;
  module.walk([&](gpu::GPUFuncOp kernel) {
    for (BlockArgument argument : kernel.getArguments())
      if (isa<nvgpu::TensorMapDescriptorType>(argument.getType()))
        maps.push_back(argument);
  });
  for (BlockArgument map : maps) {
    module.getContext()->loadDialect<LLVM::LLVMDialect>();
    auto kernel = cast<gpu::GPUFuncOp>(map.getOwner()->getParentOp());
    // Without a launch in sight, it stays the pointer that upstream passes.
    for (gpu::LaunchFuncOp launch : findLaunches(kernel)) {
      OpOperand &operand =
          launch.getKernelOperandsMutable()[map.getArgNumber()];
      llvm::Expected<Value> built = buildMap(operand.get());
      if (!built)
        return built.takeError();
      operand.set(*built);
      markAsTensorMap(kernel, map.getArgNumber());
    }
    auto b = ImplicitLocOpBuilder::atBlockBegin(map.getLoc(), map.getOwner());
    Value descriptor = reinterpret(b, map.getType(), map);
    map.replaceAllUsesExcept(descriptor, descriptor.getDefiningOp());
    map.setType(b.getType<LLVM::LLVMPointerType>());
    kernel.setFunctionType(
        b.getFunctionType(ValueRange(kernel.front().getArguments().take_front(
                                         kernel.getNumArguments()))
                              .getTypes(),
                          kernel.getResultTypes()));
  }
  module.walk([](nvgpu::TmaCreateDescriptorOp op) {
    if (op.use_empty())
      op.erase();
  });
  return Error::success();
}

/// A fragment as NVVM takes it: f16 in pairs, other inputs in words, and other
/// sums as scalars.
static SmallVector<Value> splitFragment(ImplicitLocOpBuilder &b, Value fragment,
                                        bool isInput) {
  auto type = cast<VectorType>(fragment.getType());
  SmallVector<Value> registers;
  for (int64_t row : llvm::seq(type.getDimSize(0))) {
    Value own = vector::ExtractOp::create(b, fragment, row);
    if (type.getElementType().isF16())
      registers.push_back(own);
    else if (isInput)
      registers.push_back(LLVM::BitcastOp::create(b, b.getI32Type(), own));
    else
      llvm::append_range(registers,
                         vector::ToElementsOp::create(b, own).getResults());
  }
  return registers;
}

template <typename Op>
static Error lowerWarpProduct(Op op) {
  constexpr bool kIsSparse = std::is_same_v<Op, nvgpu::MmaSparseSyncOp>;
  Type input = getElementTypeOrSelf(op.getMatrixA());
  if (!input.isBF16() && (!kIsSparse || !input.isF16()))
    return Error::success();
  if (input.isBF16() && !getElementTypeOrSelf(op.getMatrixC()).isF32())
    return refuse(op, "mma.sync sums bf16 only into f32");
  ImplicitLocOpBuilder b(op.getLoc(), op);
  SmallVector<Value> lhs = splitFragment(b, op.getMatrixA(), true);
  SmallVector<Value> rhs = splitFragment(b, op.getMatrixB(), true);
  SmallVector<Value> acc = splitFragment(b, op.getMatrixC(), false);
  Type type = LLVM::LLVMStructType::getLiteral(
      b.getContext(), llvm::to_vector(ValueRange(acc).getTypes()));
  NVVM::MMATypes ptx =
      input.isF16() ? NVVM::MMATypes::f16 : NVVM::MMATypes::bf16;
  Value sums;
  if constexpr (kIsSparse)
    sums = NVVM::MmaSpOp::create(
        b, type, lhs, rhs, acc,
        LLVM::BitcastOp::create(b, b.getI32Type(), op.getSparseMetadata()),
        arith::ConstantIntOp::create(b, op.getSparsitySelector(), 32),
        op.getMmaShapeAsArray(), std::nullopt, std::array{ptx, ptx});
  else
    sums = NVVM::MmaOp::create(
        b, type, lhs, rhs, acc, op.getMmaShapeAsArray(), std::nullopt,
        std::nullopt, std::array{ptx, ptx},
        std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
  Value result = op.getMatrixC();
  for (int64_t index : llvm::seq(std::ssize(acc))) {
    Value sum = LLVM::ExtractValueOp::create(b, sums, index);
    result = vector::InsertOp::create(b, sum, result,
                                      isa<VectorType>(sum.getType())
                                          ? SmallVector{index}
                                          : SmallVector{index / 2, index % 2});
  }
  op.replaceAllUsesWith(result);
  op.erase();
  return Error::success();
}

/// The rows of one wgmma, and the bytes of a tile's panels.
static constexpr int64_t kSlabRows = 64, kPanelBytes = 128;

/// Upstream holds an accumulator as a struct for each slab.
static Value getSlabs(ImplicitLocOpBuilder &b,
                      TypedValue<nvgpu::WarpgroupAccumulatorType> acc) {
  VectorType type = acc.getType().getFragmented();
  auto getStruct = [&](int64_t count, Type member) {
    return LLVM::LLVMStructType::getLiteral(b.getContext(),
                                            SmallVector<Type>(count, member));
  };
  return reinterpret(
      b,
      getStruct(type.getDimSize(0) / kSlabRows,
                getStruct(type.getDimSize(1) / 2, type.getElementType())),
      acc);
}

static Error checkAccumulator(Operation *op,
                              nvgpu::WarpgroupAccumulatorType type) {
  if (type.getFragmented().getElementType().getIntOrFloatBitWidth() == 32)
    return Error::success();
  return refuse(op, "nvgpu's warpgroup ops take only 32-bit accumulators",
                {"rewrite_matmul_as_wgmma takes f16 ones too"});
}

/// A tile is panels of 128 bytes a row, one after another, as TMA boxes with
/// that swizzle leave it. This describes its part from `row` and `columnBytes`
/// on.
static Value describeOperand(ImplicitLocOpBuilder &b, Value descriptor,
                             int64_t rows, int64_t row, int64_t columnBytes) {
  constexpr int64_t kStartMask = 0x3FFF, kUnit = 16,
                    kAtomBytes = 8 * kPanelBytes;
  int64_t panel = rows * kPanelBytes;
  int64_t offset = columnBytes / kPanelBytes * panel + row * kPanelBytes +
                   columnBytes % kPanelBytes;
  int64_t fields =
      int64_t{1} << 62 | kAtomBytes / kUnit << 32 | panel / kUnit << 16;
  Value start =
      arith::AndIOp::create(b, reinterpret(b, b.getI64Type(), descriptor),
                            arith::ConstantIntOp::create(b, kStartMask, 64));
  return arith::AddIOp::create(
      b, start, arith::ConstantIntOp::create(b, fields + offset / kUnit, 64));
}

static std::optional<NVVM::WGMMATypes> getWgmmaType(Type type, bool isInput) {
  using enum NVVM::WGMMATypes;
  return TypeSwitch<Type, std::optional<NVVM::WGMMATypes>>(type)
      .Case([](Float16Type) { return f16; })
      .Case([](BFloat16Type) { return bf16; })
      .Case([](Float8E4M3FNType) { return e4m3; })
      .Case([](Float8E5M2Type) { return e5m2; })
      .Case<Float32Type, FloatTF32Type>(
          [&](Type) { return isInput ? tf32 : f32; })
      .Default([&](Type) -> std::optional<NVVM::WGMMATypes> {
        if (!type.isInteger(isInput ? 8 : 32))
          return std::nullopt;
        return !isInput ? s32 : type.isUnsignedInteger() ? u8 : s8;
      });
}

static Error lowerWarpgroupProduct(nvgpu::WarpgroupMmaOp op) {
  if (Error error = checkAccumulator(op, op.getType()))
    return error;
  MemRefType lhs = op.getDescriptorA().getType().getTensor();
  MemRefType rhs = op.getDescriptorB().getType().getTensor();
  int64_t m = lhs.getDimSize(0), k = lhs.getDimSize(1), n = rhs.getDimSize(1);
  int64_t bytes = getByteWidth(lhs.getElementType()), depth = 32 / bytes;
  auto typeA = getWgmmaType(lhs.getElementType(), true),
       typeB = getWgmmaType(rhs.getElementType(), true);
  auto typeD =
      getWgmmaType(op.getType().getFragmented().getElementType(), false);
  if (!typeA || !typeB || !typeD || k % depth || m % kSlabRows)
    return refuse(op, formatv("wgmma cannot multiply {0} by {1}", lhs, rhs));
  if (bytes != 2 && (op.getTransposeA() || op.getTransposeB()))
    return refuse(op, "wgmma transposes only 16-bit elements");

  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto describe = [&](Value descriptor, bool isTransposed, int64_t size,
                      int64_t mn, int64_t at) {
    return isTransposed ? describeOperand(b, descriptor, k, at, mn * bytes)
                        : describeOperand(b, descriptor, size, mn, at * bytes);
  };
  using enum NVVM::MMALayout;
  Value slabs = getSlabs(b, op.getMatrixC());
  NVVM::WgmmaFenceAlignedOp::create(b);
  for (int64_t slab : llvm::seq(m / kSlabRows)) {
    Value sum = LLVM::ExtractValueOp::create(b, slabs, slab);
    for (int64_t at = 0; at < k; at += depth) {
      Value first =
          describe(op.getDescriptorA(), op.getTransposeA().value_or(false), m,
                   slab * kSlabRows, at);
      Value second = describe(op.getDescriptorB(),
                              op.getTransposeB().value_or(false), n, 0, at);
      sum = NVVM::WgmmaMmaAsyncOp::create(
          b, sum.getType(), sum, first, second,
          b.getAttr<NVVM::MMAShapeAttr>(kSlabRows, n, depth), *typeA, *typeB,
          *typeD, NVVM::WGMMAScaleOut::one, NVVM::WGMMAScaleIn::one,
          NVVM::WGMMAScaleIn::one, op.getTransposeA() ? col : row,
          op.getTransposeB() ? row : col, nullptr);
    }
    slabs = LLVM::InsertValueOp::create(b, slabs, sum, ArrayRef(slab));
  }
  NVVM::WgmmaGroupSyncAlignedOp::create(b);
  // Unless asked, the result is ready; upstream leaves one group running.
  NVVM::WgmmaWaitGroupSyncOp::create(
      b, op.getWaitGroupAttr() ? op.getWaitGroup() : 0);
  op.replaceAllUsesWith(reinterpret(b, op.getType(), slabs));
  op.erase();
  return Error::success();
}

static Error lowerWarpgroupStore(nvgpu::WarpgroupMmaStoreOp op) {
  if (Error error = checkAccumulator(op, op.getMatrixD().getType()))
    return error;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto get = [&](int64_t number) -> Value {
    return arith::ConstantIndexOp::create(b, number);
  };
  Value thread = emitThreadNumber(b);
  auto getField = [&](int64_t unit, int64_t count, int64_t scale) -> Value {
    return arith::MulIOp::create(
        b,
        arith::RemUIOp::create(b, arith::DivUIOp::create(b, thread, get(unit)),
                               get(count)),
        get(scale));
  };
  // A warp has 16 rows of each slab, laid out as for mma.sync.
  Value row = arith::AddIOp::create(b, getField(32, 4, 16), getField(4, 8, 1));
  Value column = getField(1, 4, 2);
  VectorType type = op.getMatrixD().getType().getFragmented();
  Value slabs = getSlabs(b, op.getMatrixD());
  for (int64_t slab : llvm::seq(type.getDimSize(0) / kSlabRows)) {
    Value sums = LLVM::ExtractValueOp::create(b, slabs, slab);
    for (int64_t e : llvm::seq(type.getDimSize(1) / 2))
      memref::StoreOp::create(
          b, LLVM::ExtractValueOp::create(b, sums, e), op.getDstMemref(),
          ValueRange{arith::AddIOp::create(
                         b, row, get(slab * kSlabRows + e / 2 % 2 * 8)),
                     arith::AddIOp::create(b, column, get(e / 4 * 8 + e % 2))});
  }
  op.erase();
  return Error::success();
}

Error heddle::lowerNvgpuProducts(gpu::GPUModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (isa_and_present<nvgpu::NVGPUDialect>(op->getDialect()))
      ops.push_back(op);
  });
  for (Operation *op : ops)
    if (Error error =
            TypeSwitch<Operation *, Error>(op)
                .Case<nvgpu::MmaSyncOp, nvgpu::MmaSparseSyncOp>(
                    [](auto product) { return lowerWarpProduct(product); })
                .Case(lowerWarpgroupProduct)
                .Case(lowerWarpgroupStore)
                .Default([](Operation *) -> Error { return Error::success(); }))
      return error;
  return Error::success();
}

/// Retypes `argument` as what some branch casts it from, if any does.
static bool convertArgument(BlockArgument argument) {
  SmallVector<OpOperand *> incoming;
  Type converted;
  for (BlockOperand &edge : argument.getOwner()->getUses()) {
    auto branch = dyn_cast<BranchOpInterface>(edge.getOwner());
    if (!branch)
      return false;
    incoming.push_back(
        &branch.getSuccessorOperands(edge.getOperandNumber())
             .getMutableForwardedOperands()[argument.getArgNumber()]);
    if (auto cast =
            incoming.back()->get().getDefiningOp<UnrealizedConversionCastOp>())
      converted = cast.getOperand(0).getType();
  }
  if (!converted)
    return false;
  auto b = ImplicitLocOpBuilder::atBlockBegin(argument.getLoc(),
                                              argument.getOwner());
  Value old = reinterpret(b, argument.getType(), argument);
  argument.replaceAllUsesExcept(old, old.getDefiningOp());
  argument.setType(converted);
  for (OpOperand *operand : incoming) {
    b.setInsertionPoint(operand->getOwner());
    operand->set(reinterpret(b, converted, operand->get()));
  }
  return true;
}

void heddle::convertNvgpuBlockArguments(gpu::GPUModuleOp module) {
  for (bool changed = true; std::exchange(changed, false);)
    module.walk([&](Block *block) {
      for (BlockArgument argument : block->getArguments())
        if (isa<nvgpu::NVGPUDialect>(argument.getType().getDialect()))
          changed |= convertArgument(argument);
    });
}
