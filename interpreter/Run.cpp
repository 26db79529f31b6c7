//===- Run.cpp - heddle run -----------------------------------------------===//

#include "Simulator/Npy.h"
#include "Simulator/Shapes.h"
#include "interpreter/Simulation.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;
using llvm::formatv;
using llvm::make_error;

namespace {
struct Input {
  StringRef path;
  std::unique_ptr<llvm::MemoryBuffer> contents;
  sim::NpyFile array;
};
} // namespace

static llvm::Expected<std::vector<Input>> readInputs(const Arguments &arguments,
                                                     func::FuncOp function) {
  ArrayRef<StringRef> paths = arguments.getAll("--input");
  if (paths.size() != function.getNumArguments())
    return llvm::createStringError(formatv(
        "@{0} has {1} arguments and needs an --input for each; {2} given",
        function.getName(), function.getNumArguments(), paths.size()));
  std::vector<Input> inputs;
  for (StringRef path : paths) {
    auto contents = llvm::MemoryBuffer::getFileOrSTDIN(path);
    if (!contents)
      return llvm::createFileError(path, contents.getError());
    llvm::Expected<sim::NpyFile> array =
        sim::NpyFile::parse((*contents)->getBuffer());
    if (!array)
      return llvm::createFileError(path, array.takeError());
    inputs.push_back({path, std::move(*contents), std::move(*array)});
  }
  return inputs;
}

static Error writeOutputs(StringRef folder, FunctionType type,
                          ArrayRef<sim::Array> arguments,
                          ArrayRef<sim::Array> results) {
  std::vector<std::pair<std::string, sim::Array>> files;
  for (auto [index, array] : llvm::enumerate(results))
    files.emplace_back(formatv("{0}/result{1}.npy", folder, index), array);
  for (auto [index, array] : llvm::enumerate(arguments))
    if (isa<MemRefType>(type.getInput(index)))
      files.emplace_back(formatv("{0}/arg{1}.npy", folder, index), array);
  if (std::error_code code = llvm::sys::fs::create_directories(folder))
    return llvm::createFileError(folder, code);
  for (const auto &[path, array] : files) {
    if (Error error = writeFile(
            path, [&array = array](raw_ostream &os) { writeNpy(array, os); }))
      return error;
    llvm::outs() << formatv("{0}: {1} {2}\n", path, sim::toString(array.shape),
                            array.element);
  }
  return Error::success();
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
  func::FuncOp function = functions->front();
  FunctionType type = function.getFunctionType();
  std::string name = function.getName().str();
  auto inputs = readInputs(arguments, function);
  if (!inputs)
    return inputs.takeError();
  auto shapes = llvm::map_to_vector(
      *inputs, [](const Input &input) { return input.array.shape; });
  if (Error error = sim::ShapeClasses(function).check(shapes))
    return error;

  if (Error error = payload->schedule(workspace, arguments))
    return error;
  auto program =
      compileForSimulator(payload->getModule(), name, *payload->chip);
  if (!program)
    return program.takeError();
  if (program->getType().getNumInputs() != type.getNumInputs())
    return llvm::createStringError("the schedule changed the arguments of @" +
                                   name);
  sim::GlobalMemory memory;
  auto arrays = program->allocateArguments(memory, shapes);
  if (!arrays)
    return arrays.takeError();
  for (auto [input, array] : llvm::zip_equal(*inputs, *arrays))
    if (Error error = input.array.copyTo(array))
      return llvm::createFileError(input.path, std::move(error));

  sim::RunResult result = program->run(memory, *arrays);
  printHazards(result.report);
  if (!result.report.hazards.empty())
    return make_error<ReportedError>();
  return writeOutputs(arguments.get("--output-dir", "."), type, *arrays,
                      result.results);
}

static Error run(const Arguments &arguments) {
  if (arguments.get("--device", "sim") != "sim")
    return make_error<UsageError>("the only device is sim");
  return Workspace::run(
      [&](Workspace &workspace) { return runIn(workspace, arguments); });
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
           {"--device", "sim", "where to run; the simulator by default"}}),
      run};
}
