//===- HeddleOps.td - The transform.heddle ops -------------*- tablegen -*-===//
//
// What holds for every op here:
//  - It checks all of its targets before it changes any. A refusal is a
//    silenceable failure, and leaves the payload as it was.
//  - A target may also be an op around the ops that it works on, so a whole
//    schedule can be written against one handle to the kernel.
//  - A number may be an integer, or a param of one number or one for each target.
//  - Results may be left out, and so may the types.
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

// An op's syntax follows from the names of its arguments; see Syntax.h.

// A number is an attribute NAME, or a param. Both are written `NAME = VALUE`
// after the target, and the attribute may be in the braces instead.
class Number<string name> {
  dag arguments = !dag(ins, [Optional<TransformParamTypeInterface>,
                             OptionalAttr<I64Attr>], [name # "_param", name]);
}

// A list of numbers: [128, %n].
class Numbers<string name> {
  dag arguments = !dag(ins, [Variadic<TransformParamTypeInterface>,
                             DenseI64ArrayAttr], [name, "static_" # name]);
}
defvar TileSizes = Numbers<"tile">.arguments;

// `failures(suppress)` before the target turns a refusal into a remark.
defvar Failures = (ins DefaultValuedAttr<FailurePropagationMode,
    "::mlir::transform::FailurePropagationMode::Propagate">
    :$failure_propagation_mode);

class Heddle_Op<string mnemonic, list<Trait> traits = []>
    : Op<Transform_Dialect, "heddle." # mnemonic, traits # [
        DeclareOpInterfaceMethods<TransformOpInterface>,
        DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let cppNamespace = "::heddle::ops";
}

// An op that schedules are written with. `returned` is "Handle" or "Param".
class Heddle_Verb<string mnemonic, dag all, list<Trait> traits, string returned,
                  code definitions = "">
    : Heddle_Op<mnemonic, traits> {
  let arguments = all;
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  defvar names = !foreach(i, !range(!size(all)), !getdagname(all, i));
  defvar syntax = "::heddle::OpSyntax(\"" # !interleave(names, " ") #
                  "\", ::heddle::OpSyntax::Result::" # returned # ")";
  let extraClassDeclaration = [{
    /// Tells `runner` what to do, and changes nothing itself.
    void plan(::heddle::StepRunner &runner);
  }];
  let extraClassDefinition = definitions # [{
    ::mlir::DiagnosedSilenceableFailure
    $cppClass::apply(::mlir::transform::TransformRewriter &rewriter,
                     ::mlir::transform::TransformResults &results,
                     ::mlir::transform::TransformState &state) {
      ::heddle::StepRunner runner(*this, rewriter, results, state);
      runner.takeTurns([&] { plan(runner); });
      return runner.finish();
    }
    ::mlir::ParseResult $cppClass::parse(::mlir::OpAsmParser &parser,
                                         ::mlir::OperationState &state) {
      return }] # syntax # [{.parse(parser, state);
    }
    void $cppClass::print(::mlir::OpAsmPrinter &printer) {
      }] # syntax # [{.print(printer, *this);
    }
    ::llvm::LogicalResult $cppClass::verify() {
      return }] # syntax # [{.verify(*this);
    }
  }];
}

// `onTarget` is "consumes" or "onlyReads"; `onPayload`, "modifies" or
// "onlyReads".
class Heddle_Step<string mnemonic, string onTarget, dag extra = (ins),
                  list<Trait> traits = [], string onPayload = "modifies",
                  string returned = "Handle">
    : Heddle_Verb<mnemonic, !con((ins Handle:$target), extra), traits, returned,
                  [{
    void $cppClass::getEffects(
        ::llvm::SmallVectorImpl<::mlir::MemoryEffects::EffectInstance> &all) {
      using namespace ::mlir::transform;
      }] # onTarget # [{Handle(getTargetMutable(), all);
      onlyReadsHandle(getOperation()->getOpOperands().drop_front(), all);
      producesHandle(getOperation()->getOpResults(), all);
      }] # onPayload # [{Payload(all);
    }
  }]>;

include "BufferSteps.td"
include "TileSteps.td"
include "RoleSteps.td"
include "ProductSteps.td"
include "ThreadSteps.td"
include "QueryOps.td"
