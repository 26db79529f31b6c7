//===- HeddleOps.td - The transform.heddle ops -------------*- tablegen -*-===//
//
// What holds for every op here:
//  - It checks all of its targets before it changes any. A refusal is a
//    silenceable failure, and leaves the payload as it was.
//  - A target may also be an op around the ops that it works on, so a whole
//    schedule can be written against one handle to the kernel.
//  - A number may be an integer or a param.
//  - Results may be left out.
//
// A description ends with four paragraphs: "Needs:", "Consumes:", "Returns:"
// and "Refuses:". It uses only paragraphs, "- " lists and `code`. docs/ops.md is
// made from it, and from the op's example in examples/ops/schedules.mlir, by
// scripts/reference.py.
//
//===----------------------------------------------------------------------===//

include "mlir/Dialect/Transform/IR/TransformAttrs.td"
include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/Interfaces/MatchInterfaces.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

defvar Handle = TransformHandleTypeInterface;

// A number is an attribute NAME, or a param. Both are written `NAME = VALUE`
// after the target, and the attribute may be in the braces instead.
class Number<string name> {
  dag arguments = !dag(ins, [Optional<TransformParamTypeInterface>,
                             OptionalAttr<I64Attr>], [name # "_param", name]);
  string format = [{custom<Number>("\"}] # name # [{\"", $}] # name #
                  "_param, $" # name # ")";
}

// A list of numbers: [128, %n].
defvar TileSizes = (ins Variadic<TransformParamTypeInterface>:$tile,
                        DenseI64ArrayAttr:$static_tile);
defvar TileSizesFormat = "custom<NumberList>($tile, $static_tile)";

// `failures(suppress)` before the target turns a refusal into a remark.
defvar Failures = (ins DefaultValuedAttr<FailurePropagationMode,
    "::mlir::transform::FailurePropagationMode::Propagate">
    :$failure_propagation_mode);
class FormatWithFailures<string rest> {
  string format = "(`failures` `(` $failure_propagation_mode^ `)`)? $target " #
                  rest # " attr-dict `:` functional-type(operands, results)";
}

class Heddle_Op<string mnemonic, list<Trait> traits = []>
    : Op<Transform_Dialect, "heddle." # mnemonic, traits # [
        DeclareOpInterfaceMethods<TransformOpInterface>,
        DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let cppNamespace = "::heddle::ops";
}

// `onTarget` is "consumes" or "onlyReads"; `onPayload`, "modifies" or
// "onlyReads".
class Heddle_Step<string mnemonic, string onTarget, dag extra = (ins),
                  string format = "", list<Trait> traits = [],
                  string onPayload = "modifies">
    : Heddle_Op<mnemonic, traits> {
  let arguments = !con((ins Handle:$target), extra);
  let assemblyFormat = "$target " # format #
                       " attr-dict `:` functional-type(operands, results)";
  let extraClassDefinition = [{
    void $cppClass::getEffects(
        ::llvm::SmallVectorImpl<::mlir::MemoryEffects::EffectInstance> &all) {
      using namespace ::mlir::transform;
      }] # onTarget # [{Handle(getTargetMutable(), all);
      onlyReadsHandle(getOperation()->getOpOperands().drop_front(), all);
      producesHandle(getOperation()->getOpResults(), all);
      }] # onPayload # [{Payload(all);
    }
  }];
}

include "BufferSteps.td"
include "TileSteps.td"
include "ProductSteps.td"
include "ThreadSteps.td"
include "QueryOps.td"
