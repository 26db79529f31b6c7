//===- EstimateCall.cpp - The estimate of one call of a function ----------===//

#include "Simulator/Verify/EstimateCall.h"

#include "Simulator/Verify/Data.h"
#include "Simulator/Verify/Sizes.h"
#include "Support/Refusal.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace heddle;
using namespace heddle::sim;

llvm::Expected<Estimate> sim::estimateCall(const VerifyTask &task,
                                           const VerifyOptions &options,
                                           unsigned columns) {
  func::FuncOp original = task.original;
  ShapeClasses classes(original);
  Dataflow flow(original);
  auto choices = chooseShapes(task, options, classes);
  if (!choices)
    return choices.takeError();
  std::string failure;
  for (const SmallVector<Shape> &shapes : choices->front()) {
    GlobalMemory memory;
    auto arguments = task.subject.allocateArguments(memory, shapes);
    if (!arguments)
      return arguments.takeError();
    SmallVector<Needs> needs = findNeeds(flow, classes, shapes);
    for (auto [index, array] : llvm::enumerate(*arguments)) {
      // Drawing a large array takes longer than the estimate, and its floats
      // steer nothing.
      constexpr int64_t kLarge = 1 << 16;
      Type type = original.getArgumentTypes()[index];
      if (task.inputs)
        (*task.inputs)[index].copyTo(array);
      else if (getElementTypeOrSelf(type).isIntOrIndex() ||
               llvm::product_of(shapes[index]) < kLarge)
        drawValues(type, shapes[index], needs[index], {},
                   (options.seed << 24) + index)
            .copyTo(array);
    }
    Estimator estimator(task.subject.getChip(), columns);
    auto result =
        task.subject.run(memory, *arguments, {.estimator = &estimator});
    if (!result)
      return result.takeError();
    if (!result->failure)
      return std::move(estimator.estimate);
    failure = *result->failure;
  }
  return refuse(original,
                "this function fails on the data of its estimate: " + failure,
                {"give --input or --sizes"});
}
