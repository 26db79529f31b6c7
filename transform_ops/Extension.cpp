//===- Extension.cpp - Registration of the ops ----------------------------===//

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
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "transform_ops/HeddleOps.h"
#include "transform_ops/StepRunner.h"
#include "transform_ops/Syntax.h"

using namespace mlir;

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
