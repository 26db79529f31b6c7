//===- Estimate.cpp - heddle estimate -------------------------------------===//

#include "interpreter/Estimates.h"
#include "interpreter/Flags.h"

using namespace heddle;
using llvm::Error;

static Error runEstimate(const Arguments &arguments) {
  llvm::Expected<Request> request = Request::parse(arguments);
  if (!request)
    return request.takeError();
  llvm::Expected<SourceText> source = SourceText::read(request->payload);
  if (!source)
    return source.takeError();
  EstimateResult result =
      getDriver().estimate(*source, request->options, request->check,
                           arguments.has("--timeline") ? kTextColumns : 0);
  if (!result)
    return toError(result);
  printInFull(result.estimate, arguments.has("--json"));
  return Error::success();
}

Command heddle::getEstimateCommand() {
  return {"estimate",
          "PAYLOAD",
          "Estimate the scheduled program's time, and say what bounds it.",
          "matmul.mlir --schedule auto --target sm_90a --timeline",
          withPayloadFlags(withDataFlags(
              {{"--timeline", "", "also draw what the units and the warps do"},
               {"--json", "", "print one JSON object"}})),
          runEstimate};
}
