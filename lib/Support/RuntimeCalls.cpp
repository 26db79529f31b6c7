//===- RuntimeCalls.cpp - What host code asks of the launcher -------------===//

#include "Support/RuntimeCalls.h"

#include "Support/ModuleTarget.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace heddle;

static constexpr StringLiteral kTensorMapPrefix = "heddle_tensor_map_";
static constexpr StringLiteral kIm2colPrefix = "heddle_im2col_map_";
static constexpr StringLiteral kMultiprocessors = "heddle_multiprocessors";
static constexpr StringLiteral kGemmPrefix = "heddle_gemm_";
static constexpr size_t kGemmOperands = 15;
/// The operands of a TensorMapCall before its lists.
static constexpr size_t kHeaderOperands = 5;

func::CallOp heddle::callExternal(ImplicitLocOpBuilder &b, StringRef name,
                                  TypeRange results, ValueRange operands) {
  auto module = b.getBlock()->getParent()->getParentOfType<ModuleOp>();
  if (!module.lookupSymbol(name)) {
    auto builder = OpBuilder::atBlockBegin(module.getBody());
    func::FuncOp::create(builder, b.getLoc(), name,
                         b.getFunctionType(operands.getTypes(), results))
        .setPrivate();
  }
  return func::CallOp::create(b, name, results, operands);
}

/// The rank of the maps that a function of this name and type makes, or 0.
static size_t getMapRank(StringRef name, FunctionType type) {
  size_t rank = 0;
  bool isIm2col = name.consume_front(kIm2colPrefix);
  if ((!isIm2col && !name.consume_front(kTensorMapPrefix)) ||
      !name.consume_back("d") || name.getAsInteger(10, rank) ||
      rank > TensorMapCall::kMaxRank || (isIm2col && rank < 3))
    return 0;
  bool fits = type.getNumInputs() == kHeaderOperands + 3 * rank - 1 +
                                         (isIm2col ? 3 * (rank - 2) : 0) &&
              llvm::all_of(type.getInputs(), llvm::IsaPred<IndexType>) &&
              type.getNumResults() == 1 &&
              isa<LLVM::LLVMPointerType>(type.getResult(0));
  return fits ? rank : 0;
}

static bool countsMultiprocessors(StringRef name, FunctionType type) {
  return name == kMultiprocessors && !type.getNumInputs() &&
         type.getNumResults() == 1 && type.getResult(0).isIndex();
}

TensorMapCall TensorMapCall::describe(ImplicitLocOpBuilder &b, Value memref,
                                      ValueRange box, int64_t swizzleBytes,
                                      int64_t promotionBytes) {
  auto type = cast<MemRefType>(memref.getType());
  int64_t bytes = getByteWidth(type.getElementType());
  auto getIndex = [&](int64_t number) -> Value {
    return arith::ConstantIndexOp::create(b, number);
  };
  auto get = [&](OpFoldResult number, int64_t scale) {
    return b.createOrFold<arith::MulIOp>(
        getValueOrCreateConstantIndexOp(b, b.getLoc(), number),
        getIndex(scale));
  };
  auto metadata = memref::ExtractStridedMetadataOp::create(b, memref);
  TensorMapCall map{memref::ExtractAlignedPointerAsIndexOp::create(b, memref),
                    get(metadata.getConstifiedMixedOffset(), bytes),
                    getIndex(bytes), getIndex(swizzleBytes),
                    getIndex(promotionBytes)};
  for (int64_t dim : llvm::reverse(llvm::seq(type.getRank()))) {
    map.extents.push_back(get(metadata.getConstifiedMixedSizes()[dim], 1));
    map.box.push_back(box[dim]);
    // A pitch that is never stepped along must still be a legal one.
    if (map.box.size() > 1)
      map.pitches.push_back(
          type.getDimSize(dim) == 1
              ? getIndex(kBytes)
              : get(metadata.getConstifiedMixedStrides()[dim], bytes));
  }
  return map;
}

Value TensorMapCall::create(ImplicitLocOpBuilder &b) const {
  SmallVector<Value> operands = {base, offset, elementBytes, swizzleBytes,
                                 promotionBytes};
  for (ArrayRef<Value> list : {extents, pitches, box, window})
    llvm::append_range(operands, list);
  return callExternal(b,
                      ((window.empty() ? kTensorMapPrefix : kIm2colPrefix) +
                       Twine(box.size()) + "d")
                          .str(),
                      LLVM::LLVMPointerType::get(b.getContext()), operands)
      .getResult(0);
}

std::optional<TensorMapCall> TensorMapCall::match(Operation *op) {
  auto call = dyn_cast_if_present<func::CallOp>(op);
  size_t rank = call ? getMapRank(call.getCallee(), call.getCalleeType()) : 0;
  if (!rank)
    return std::nullopt;
  OperandRange all = call.getOperands();
  return TensorMapCall{all[0],
                       all[1],
                       all[2],
                       all[3],
                       all[4],
                       all.slice(kHeaderOperands, rank),
                       all.slice(kHeaderOperands + rank, rank - 1),
                       all.slice(kHeaderOperands + 2 * rank - 1, rank),
                       all.drop_front(kHeaderOperands + 3 * rank - 1)};
}

bool GemmCall::takes(StringRef types) {
  return llvm::is_contained({"f16_f32", "bf16_f32", "f32_f32", "f64_f64"},
                            types);
}

static bool multiplies(StringRef name, FunctionType type) {
  return name.consume_front(kGemmPrefix) && GemmCall::takes(name) &&
         !type.getNumResults() && type.getNumInputs() == kGemmOperands &&
         llvm::all_of(type.getInputs(), llvm::IsaPred<IndexType>);
}

void GemmCall::create(ImplicitLocOpBuilder &b) const {
  SmallVector<Value> operands;
  for (auto [base, offset, pitch] : matrices)
    operands.append({base, offset, pitch});
  operands.append({m, n, k, transposesA, transposesB, beta});
  callExternal(b, (kGemmPrefix + types).str(), {}, operands);
}

std::optional<GemmCall> GemmCall::match(Operation *op) {
  auto call = dyn_cast_if_present<func::CallOp>(op);
  if (!call || !multiplies(call.getCallee(), call.getCalleeType()))
    return std::nullopt;
  OperandRange all = call.getOperands();
  return GemmCall{call.getCallee().drop_front(kGemmPrefix.size()).str(),
                  {{{all[0], all[1], all[2]},
                    {all[3], all[4], all[5]},
                    {all[6], all[7], all[8]}}},
                  all[9],
                  all[10],
                  all[11],
                  all[12],
                  all[13],
                  all[14]};
}

static TypeAttr getMapBytesType(MLIRContext *context) {
  return TypeAttr::get(LLVM::LLVMArrayType::get(IntegerType::get(context, 8),
                                                TensorMapCall::kBytes));
}

void heddle::markAsTensorMap(FunctionOpInterface kernel, unsigned argument) {
  kernel.setArgAttr(argument, LLVM::LLVMDialect::getByValAttrName(),
                    getMapBytesType(kernel.getContext()));
  kernel.setArgAttr(
      argument, LLVM::LLVMDialect::getAlignAttrName(),
      Builder(kernel.getContext()).getI64IntegerAttr(TensorMapCall::kBytes));
}

bool heddle::isTensorMap(FunctionOpInterface kernel, unsigned argument) {
  return kernel.getArgAttr(argument, LLVM::LLVMDialect::getByValAttrName()) ==
         getMapBytesType(kernel.getContext());
}

Value heddle::createMultiprocessorsCall(ImplicitLocOpBuilder &b) {
  return callExternal(b, kMultiprocessors, b.getIndexType(), {}).getResult(0);
}

bool heddle::isMultiprocessorsCall(Operation *op) {
  auto call = dyn_cast_if_present<func::CallOp>(op);
  return call && countsMultiprocessors(call.getCallee(), call.getCalleeType());
}

bool heddle::isRuntimeFunction(func::FuncOp function) {
  return function.isExternal() &&
         (getMapRank(function.getName(), function.getFunctionType()) ||
          multiplies(function.getName(), function.getFunctionType()) ||
          countsMultiprocessors(function.getName(),
                                function.getFunctionType()));
}

bool heddle::isRuntimeCall(Operation *op) {
  return isMultiprocessorsCall(op) || TensorMapCall::match(op) ||
         GemmCall::match(op);
}
