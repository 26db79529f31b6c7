//===- QueryOps.td - The ops that change no payload --------*- tablegen -*-===//
//
// HeddleOps.td includes this. All of these may also be used in a matcher.
//
//===----------------------------------------------------------------------===//

class Heddle_Query<string mnemonic, dag extra, string format>
    : Heddle_Step<mnemonic, "onlyReads", extra, format, [MatchOpInterface],
                  "onlyReads"> {
  let results = (outs TransformParamTypeInterface:$result);
}

def TargetInfoOp : Heddle_Query<"target_info", (ins StrAttr:$key), "$key"> {
  let summary = "Reads a number from the chip that a payload is for";
  let description = [{
    `key` is "wave_size", "shared_bytes" (of a block), "registers" (of a
    thread), "multiprocessors", or "sm_version", which is 0 for AMD. Returns one
    number; refuses an empty handle.
  }];
}

def ProblemInfoOp
    : Heddle_Query<"problem_info",
                   (ins StrAttr:$key, OptionalAttr<I64Attr>:$if_dynamic), "$key"> {
  let summary = "Reads a size from a contraction";
  let description = [{
    `key` is "m", "n", "k", "input_bits" or "accumulator_bits". Returns a number
    for each linalg contraction at or in the target, and refuses if there is
    none. A size known only at launch reads as `if_dynamic`, or is refused.
  }];
}

def ComputeOp : Heddle_Op<"compute", [MatchOpInterface]> {
  let summary = "Does arithmetic on params";
  let description = [{
    Folds `function` over its numbers, from the left: "add", "sub", "mul", "div",
    "ceildiv", "rem", "min" or "max". Division rounds down. Each param must hold
    one integer. Refuses overflow, and division by zero.
  }];
  let arguments = (ins StrAttr:$function,
                       Variadic<TransformParamTypeInterface>:$params,
                       DenseI64ArrayAttr:$numbers);
  let results = (outs TransformParamTypeInterface:$result);
  let assemblyFormat = [{
    $function custom<DynamicIndexList>($params, $numbers) attr-dict
    `:` functional-type(operands, results)
  }];
}

def BeginStepOp : Heddle_Op<"begin_step", [MatchOpInterface]> {
  let summary = "Tells the tool which op runs next, and on what";
  let description = [{
    The `heddle` tool puts one before every op, so that a failure can be traced.
  }];
  let arguments = (ins Optional<Handle>:$target);
  let assemblyFormat = "($target^ `:` type($target))? attr-dict";
}

def CheckPayloadOp : Heddle_Op<"check_payload"> {
  let summary = "Fails, naming `step`, if the payload is not valid IR";
  let description = [{
    The `heddle` tool runs one after every op that may change the payload.
  }];
  let arguments = (ins StrAttr:$step);
  let assemblyFormat = "`after` $step attr-dict";
}
