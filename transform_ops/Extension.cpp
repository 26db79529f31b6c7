//===- Extension.cpp - Registration and syntax of the ops -----------------===//

#include "Tile/IR/TileOps.h"
#include "Vendors/Vendors.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "transform_ops/HeddleOps.h"

using namespace mlir;

/// (`name` `=` (ssa-value | integer | `true` | `false`))?
static ParseResult
parseNumber(OpAsmParser &parser, StringRef name,
            std::optional<OpAsmParser::UnresolvedOperand> &param,
            IntegerAttr &constant) {
  if (parser.parseOptionalKeyword(name))
    return success();
  if (parser.parseEqual())
    return failure();
  OpAsmParser::UnresolvedOperand operand;
  if (OptionalParseResult parsed = parser.parseOptionalOperand(operand);
      parsed.has_value()) {
    param = operand;
    return *parsed;
  }
  int64_t value = 0;
  if (parser.parseInteger(value))
    return failure();
  constant = parser.getBuilder().getI64IntegerAttr(value);
  return success();
}

static void printNumber(OpAsmPrinter &printer, Operation *, StringRef name,
                        Value param, IntegerAttr constant) {
  if (param)
    printer << name << " = " << param;
  else if (constant)
    printer << name << " = " << constant.getInt();
}

/// `[` (ssa-value | integer), ... `]`
static ParseResult
parseNumberList(OpAsmParser &parser,
                SmallVectorImpl<OpAsmParser::UnresolvedOperand> &params,
                DenseI64ArrayAttr &constants) {
  SMLoc start = parser.getCurrentLocation();
  if (parseDynamicIndexList(parser, params, constants))
    return failure();
  // That number stands for a param.
  if (llvm::count(constants.asArrayRef(), ShapedType::kDynamic) !=
      std::ssize(params))
    return parser.emitError(start, "a number here must be above -2^63");
  return success();
}

static void printNumberList(OpAsmPrinter &printer, Operation *op,
                            OperandRange params, ArrayRef<int64_t> constants) {
  printDynamicIndexList(printer, op, params, constants);
}

#define GET_OP_CLASSES
#include "transform_ops/HeddleOps.cpp.inc"

namespace {
class HeddleExtension
    : public transform::TransformDialectExtension<HeddleExtension> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(HeddleExtension)

  HeddleExtension() {
    generates<affine::AffineDialect, amdgpu::AMDGPUDialect, ROCDL::ROCDLDialect,
              arith::ArithDialect, bufferization::BufferizationDialect,
              cf::ControlFlowDialect, func::FuncDialect, gpu::GPUDialect,
              heddle::tile::TileDialect, linalg::LinalgDialect,
              math::MathDialect, memref::MemRefDialect, nvgpu::NVGPUDialect,
              NVVM::NVVMDialect, scf::SCFDialect, tensor::TensorDialect,
              ub::UBDialect, vector::VectorDialect>();
    registerTransformOps<
#define GET_OP_LIST
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "transform_ops/HeddleOps.cpp.inc"
        >();
  }

private:
  template <typename... Dialects>
  void generates() {
    (declareGeneratedDialect<Dialects>(), ...);
  }
};
} // namespace

void heddle::registerHeddle(DialectRegistry &registry) {
  registerVendors();
  registry.insert<tile::TileDialect>();
  registry.addExtensions<HeddleExtension>();
}
