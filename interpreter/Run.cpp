//===- Run.cpp - heddle run -----------------------------------------------===//

#include "Runtime/DeviceRun.h"
#include "Simulator/Shapes.h"
#include "Support/ModuleTarget.h"
#include "Support/TemporaryFolder.h"
#include "interpreter/Bundling.h"
#include "interpreter/Simulation.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;
using llvm::formatv;
using llvm::make_error;
using runtime::HostArray;
using Outputs = std::vector<runtime::NamedArray>;

static runtime::ElementType getElementType(Type type) {
  return runtime::ElementType::parse(
      formatv("{0}", getElementTypeOrSelf(type)));
}

static SmallVector<sim::Shape> getShapes(ArrayRef<HostArray> arrays) {
  return llvm::map_to_vector(arrays, [](const HostArray &array) {
    return sim::Shape(ArrayRef(array.shape));
  });
}

static llvm::Expected<std::vector<HostArray>>
readInputs(const Arguments &arguments, func::FuncOp function) {
  ArrayRef<StringRef> paths = arguments.getAll("--input");
  if (paths.size() != function.getNumArguments())
    return llvm::createStringError(formatv(
        "@{0} has {1} arguments and needs an --input for each; {2} given",
        function.getName(), function.getNumArguments(), paths.size()));
  if (Error error = sim::checkSignature(function))
    return error;
  std::vector<HostArray> inputs;
  if (Error error = catchFailure([&] {
        for (auto [path, type] : llvm::zip(paths, function.getArgumentTypes()))
          inputs.push_back(runtime::readNpy(path.str(), getElementType(type)));
      }))
    return error;
  if (Error error = sim::ShapeClasses(function).check(getShapes(inputs)))
    return error;
  return inputs;
}

/// `type` is the function's before scheduling, which tells its memrefs.
static llvm::Expected<Outputs> simulate(const Payload &payload, StringRef name,
                                        FunctionType type,
                                        ArrayRef<HostArray> inputs) {
  auto program = compileForSimulator(payload.getModule(), name, *payload.chip);
  if (!program)
    return program.takeError();
  if (program->getType().getNumInputs() != inputs.size())
    return llvm::createStringError("the schedule changed the arguments of @" +
                                   name);
  sim::GlobalMemory memory;
  auto arrays = program->allocateArguments(memory, getShapes(inputs));
  if (!arrays)
    return arrays.takeError();
  auto getFirst = [](const sim::Array &array) {
    return array.base + array.offset * getByteWidth(array.element);
  };
  for (auto [input, array] : llvm::zip_equal(inputs, *arrays))
    input.copyTo(getFirst(array), array.strides);

  sim::RunResult result = program->run(memory, *arrays);
  printHazards(result.report);
  if (!result.report.hazards.empty())
    return make_error<ReportedError>();
  Outputs outputs;
  auto addOutput = [&](std::string name, const sim::Array &array) {
    outputs.push_back({std::move(name),
                       HostArray(getElementType(array.element), array.shape)});
    outputs.back().array.copyFrom(getFirst(array), array.strides);
  };
  if (Error error = catchFailure([&] {
        for (auto [index, array] : llvm::enumerate(*arrays))
          if (isa<MemRefType>(type.getInput(index)))
            addOutput(formatv("arg{0}", index), array);
        for (auto [index, array] : llvm::enumerate(result.results))
          addOutput(formatv("result{0}", index), array);
      }))
    return error;
  return outputs;
}

static llvm::Expected<Outputs> runOnGpu(const Payload &payload, StringRef name,
                                        std::vector<HostArray> inputs) {
  llvm::Expected<TemporaryFolder> temporary = TemporaryFolder::create();
  if (!temporary)
    return temporary.takeError();
  const std::string &folder = temporary->getPath();
  if (Error error = writeBundle(payload, folder))
    return error;
  Outputs outputs;
  if (Error error = catchFailure([&] {
        outputs =
            runtime::DeviceRun(runtime::Manifest::read(folder.c_str(), name),
                               std::move(inputs))
                .run();
      }))
    return error;
  return outputs;
}

static Error runIn(Workspace &workspace, const Arguments &arguments) {
  auto payload = Payload::read(workspace, arguments, arguments.getOperand());
  if (!payload)
    return payload.takeError();
  auto functions = findEntryFunctions(payload->getModule(), arguments);
  if (!functions)
    return functions.takeError();
  if (functions->size() > 1)
    return make_error<UsageError>(
        "the payload has several functions; choose one "
        "with --function");
  FunctionType type = functions->front().getFunctionType();
  std::string name = functions->front().getName().str();
  auto inputs = readInputs(arguments, functions->front());
  if (!inputs)
    return inputs.takeError();
  if (Error error = payload->schedule(workspace, arguments))
    return error;

  llvm::Expected<Outputs> outputs =
      arguments.get("--device") == "gpu"
          ? runOnGpu(*payload, name, std::move(*inputs))
          : simulate(*payload, name, type, *inputs);
  if (!outputs)
    return outputs.takeError();
  return catchFailure([&] {
    runtime::writeNpyFiles(arguments.get("--output-dir", ".").str(), *outputs,
                           listInputs(arguments));
  });
}

static Error run(const Arguments &arguments) {
  if (!llvm::is_contained({"sim", "gpu"}, arguments.get("--device", "sim")))
    return make_error<UsageError>("--device takes sim or gpu");
  return Workspace::run(arguments, [&](Workspace &workspace) {
    return runIn(workspace, arguments);
  });
}

Command heddle::getRunCommand() {
  return {
      "run",
      "PAYLOAD",
      "Run a program on arrays from .npy files.",
      "matmul.mlir --schedule auto --input a.npy --input b.npy --input c.npy",
      withPayloadFlags(
          {{"--input", "FILE.npy", "one for each argument, in order", true},
           {"--output-dir", "DIR",
            "for resultN.npy and argN.npy; . by default"},
           {"--device", "sim|gpu", "where to run; the simulator by default"}}),
      run};
}
