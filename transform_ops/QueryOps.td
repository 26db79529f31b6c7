//===- QueryOps.td - The ops that change no payload --------*- tablegen -*-===//
//
// HeddleOps.td includes this. All of these may also be used in a matcher.
//
//===----------------------------------------------------------------------===//

class Heddle_Query<string mnemonic, dag extra>
    : Heddle_Step<mnemonic, "onlyReads", extra, [MatchOpInterface], "onlyReads",
                  "Param"> {
  let results = (outs TransformParamTypeInterface:$result);
}

def TargetInfoOp : Heddle_Query<"target_info", (ins StrAttr:$key)> {
  let summary = "Reads a property of the target chip into a param";
  let description = [{
    `key` is "wave_size", "shared_bytes" (per block), "registers" (per thread),
    "multiprocessors", or "sm_version", which is 0 for AMD.

    Needs: any op of the payload.

    Consumes: nothing.

    Returns: one number.

    Refuses: an empty handle, ops that are for different chips, and any other
    key.
  }];
}

def ProblemInfoOp
    : Heddle_Query<"problem_info",
                   (ins StrAttr:$key, OptionalAttr<I64Attr>:$if_dynamic)> {
  let summary = "Reads a size of a contraction, or of another op, into a param";
  let description = [{
    `key` is "m", "n", "k", "input_bits" or "accumulator_bits". For an op that
    is no contraction, M and N are the loops that `tile_to_blocks` would cut.
    "outputs" counts an op's results, "terms" what is reduced into each, and
    "term_bits" is the element width of its largest operand. For a dynamic size,
    the result is the value of `if_dynamic`.

    Needs: linalg ops, or an op around contractions, so use it before
    `to_tiles`.

    Consumes: nothing.

    Returns: one number for each linalg op that the target is, or else for each
    contraction that it contains.

    Refuses: a target with no contraction, any other key, and a dynamic size if
    `if_dynamic` is not given.
  }];
}

def ComputeOp : Heddle_Verb<"compute",
    !con((ins StrAttr:$function), Numbers<"numbers">.arguments),
    [MatchOpInterface], "Param"> {
  let summary = "Does integer arithmetic on params";
  let description = [{
    Applies `function` to its numbers from left to right, so `"sub" [10, 3, 2]`
    is 5. `function` is "add", "sub", "mul", "div", "ceildiv", "rem", "min",
    "max", "floor_power" or "ceil_power". "div" rounds down. The last two round
    to a power of the next number, and give at least 1: `"ceil_power" [100, 2]`
    is 128.

    Needs: two numbers or more. Each param must hold one integer, or as many
    as the longest.

    Consumes: nothing.

    Returns: one number, or one for each of the longest param's.

    Refuses: overflow, division by zero, and any other function.
  }];
  let results = (outs TransformParamTypeInterface:$result);
}

def BeginStepOp : Heddle_Op<"begin_step", [MatchOpInterface]> {
  let summary = "Internal: tells the tool which op runs next, and on what";
  let description = [{
    The `heddle` tool inserts one before every op of a schedule, so that it can
    say which step failed. It changes nothing, and you do not write it yourself.

    Needs: the next op's target, if that op has one.

    Consumes: nothing.

    Returns: nothing.

    Refuses: nothing.
  }];
  let arguments = (ins Optional<Handle>:$target);
  let assemblyFormat = "($target^ `:` type($target))? attr-dict";
}

def CheckPayloadOp : Heddle_Op<"check_payload"> {
  let summary =
      "Internal: fails, naming `step`, if the payload is not valid IR";
  let description = [{
    The `heddle` tool runs one after every op that may change the payload. It
    changes nothing, and you do not write it yourself.

    Needs: the name of the step before it.

    Consumes: nothing.

    Returns: nothing.

    Refuses: nothing. Invalid IR is a definite failure, which cannot be
    suppressed.
  }];
  let arguments = (ins StrAttr:$step);
  let assemblyFormat = "`after` $step attr-dict";
}
