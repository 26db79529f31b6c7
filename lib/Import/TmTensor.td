//===- TmTensor.td - torch-mlir's scan, sort and scatter ---*- tablegen -*-===//

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def TmTensor_Dialect : Dialect {
  let name = "tm_tensor";
  let cppNamespace = "::heddle::tm_tensor";
  let summary = "The ops that torch-mlir leaves beside linalg";
  let dependentDialects = ["::mlir::bufferization::BufferizationDialect",
                           "::mlir::cf::ControlFlowDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::scf::SCFDialect"];
}

class TmTensor_Op<string mnemonic, dag attributes, string head>
    : Op<TmTensor_Dialect, mnemonic, [AttrSizedOperandSegments]> {
  let arguments = !con((ins Variadic<AnyRankedTensor>:$inputs,
                            Variadic<AnyRankedTensor>:$outputs), attributes);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "attr-dict" # head # [{
    (`ins` `(` $inputs^ `:` type($inputs) `)`)?
    `outs` `(` $outputs `:` type($outputs) `)` $body `->` type($results)
  }];
  let hasRegionVerifier = 1;
}

def TmTensor_ScanOp : TmTensor_Op<"scan",
    (ins I64Attr:$dimension, BoolAttr:$inclusive),
    "`dimension` `(` $dimension `)` `inclusive` `(` $inclusive `)`"> {
  let summary = "Running totals along a dimension, and the last of each";
}

def TmTensor_SortOp : TmTensor_Op<"sort", (ins I64Attr:$dimension),
    "`dimension` `(` $dimension `)`"> {
  let summary = "Orders its outputs together; the body says if two are in order";
}

def TmTensor_ScatterOp : TmTensor_Op<"scatter",
    (ins DenseI64ArrayAttr:$dimension_map,
         DefaultValuedAttr<BoolAttr, "true">:$unique_indices),
    "`unique_indices` `(` $unique_indices `)`"> {
  let summary = "Combines slices of updates into a tensor, at listed places";
}

def TmTensor_YieldOp : Op<TmTensor_Dialect, "yield", [Pure, Terminator]> {
  let arguments = (ins AnyType:$value);
  let assemblyFormat = "attr-dict $value `:` type($value)";
}
