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
    thread), "multiprocessors", or "sm_version", which is 0 for AMD.

    Needs: any op of the payload.

    Consumes: nothing.

    Returns: one number.

    Refuses: an empty handle, and any other key.
  }];
}

def ProblemInfoOp
    : Heddle_Query<"problem_info",
                   (ins StrAttr:$key, OptionalAttr<I64Attr>:$if_dynamic), "$key"> {
  let summary = "Reads a size from a contraction";
  let description = [{
    `key` is "m", "n", "k", "input_bits" or "accumulator_bits". A size known
    only at launch reads as `if_dynamic`.

    Needs: a linalg contraction, so it comes before `to_tiles`.

    Consumes: nothing.

    Returns: a number for each linalg contraction at or in the target.

    Refuses: a target with no contraction, any other key, and a size known only
    at launch if there is no `if_dynamic`.
  }];
}

def ComputeOp : Heddle_Op<"compute", [MatchOpInterface]> {
  let summary = "Does arithmetic on params";
  let description = [{
    Folds `function` over its numbers, from the left: "add", "sub", "mul",
    "div", "ceildiv", "rem", "min" or "max". Division rounds down.

    Needs: two numbers or more. Each param must hold one integer.

    Consumes: nothing.

    Returns: one number.

    Refuses: overflow, division by zero, and any other function.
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
    It changes nothing, and a schedule need not name it.

    Needs: the next op's target, if that has one.

    Consumes: nothing.

    Returns: nothing.

    Refuses: nothing.
  }];
  let arguments = (ins Optional<Handle>:$target);
  let assemblyFormat = "($target^ `:` type($target))? attr-dict";
}

def CheckPayloadOp : Heddle_Op<"check_payload"> {
  let summary = "Fails, naming `step`, if the payload is not valid IR";
  let description = [{
    The `heddle` tool runs one after every op that may change the payload. It
    changes nothing, and a schedule need not name it.

    Needs: the name of the step before it.

    Consumes: nothing.

    Returns: nothing.

    Refuses: nothing. Invalid IR is a definite failure, which cannot be
    suppressed.
  }];
  let arguments = (ins StrAttr:$step);
  let assemblyFormat = "`after` $step attr-dict";
}
