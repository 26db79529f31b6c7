//===- Tasks.cpp - The layers that a command line asks to tune ------------===//

#include "interpreter/Tune/Tasks.h"

#include "Driver/Signatures.h"
#include "Driver/Simulation.h"
#include "Simulator/Host/Shapes.h"
#include "Support/Calls.h"

using namespace mlir;
using namespace heddle;
using namespace heddle::tune;
using llvm::Error;
using llvm::formatv;

static Error addTasks(Workspace &workspace, const Request &request,
                      llvm::Expected<SourceText> source, bool needsSizes,
                      std::vector<TuningTask> &tasks) {
  if (!source)
    return source.takeError();
  auto payload = Payload::parse(workspace, request.options, *source);
  if (!payload)
    return payload.takeError();
  auto entries =
      findEntryFunctions(payload->getModule(), request.options.function);
  if (!entries)
    return entries.takeError();
  for (func::FuncOp entry : *entries) {
    auto signatures = findSignatures(workspace, getReachableFunctions(entry));
    if (!signatures)
      return signatures.takeError();
    if (unsigned free = sim::ShapeClasses(entry).countFreeSizes();
        needsSizes && !signatures->empty() &&
        free != request.check.run.dynamicSizes.size())
      return llvm::make_error<UsageError>(formatv(
          "@{0} has {1} dynamic sizes, which --sizes must give to measure it",
          entry.getName(), free));
    for (const LayerSignature &signature : *signatures) {
      TuningTask task{*source, entry.getName().str(), payload->chip, signature};
      if (signature.hasProduct() &&
          !std::ranges::count(tasks, task.getKey(), &TuningTask::getKey))
        tasks.push_back(std::move(task));
    }
  }
  if (tasks.empty())
    return llvm::createStringError("there is no contraction to tune");
  return Error::success();
}

/// A matmul of the sizes in `shape`, with the types and the layout of `like`.
static llvm::Expected<std::string> writeMatmul(StringRef shape,
                                               const LayerSignature &like) {
  SmallVector<int64_t> sizes;
  for (StringRef text : llvm::split(shape.trim(), 'x'))
    if (!llvm::to_integer(text, sizes.emplace_back(), 10))
      sizes.back() = 0;
  if (sizes.size() != 3 || std::ranges::min(sizes) < 1)
    return llvm::make_error<UsageError>(
        "--shapes takes MxNxK,MxNxK,..., and '" + shape + "' is no such shape");
  auto getType = [&](unsigned rows, unsigned columns, std::string element) {
    llvm::replace(element, 'u', 'i');
    return formatv("tensor<{0}x{1}x{2}>", sizes[rows], sizes[columns], element)
        .str();
  };
  return formatv(
             R"(func.func @matmul(%a: {0}, %b: {1}, %c: {2}) -> {2} {{
  %d = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
      affine_map<(m, n, k) -> ({3})>, affine_map<(m, n, k) -> (m, n)>]
      {{cast = #linalg.type_fn<cast_{4}signed>}
      ins(%a, %b : {0}, {1}) outs(%c : {2}) -> {2}
  return %d : {2}
})",
             getType(0, 2, like.lhs),
             like.isKMajor ? getType(1, 2, like.rhs) : getType(2, 1, like.rhs),
             getType(0, 1, like.accumulator), like.isKMajor ? "n, k" : "k, n",
             like.lhs.starts_with('u') ? "un" : "")
      .str();
}

llvm::Expected<std::vector<TuningTask>> tune::findTasks(Workspace &workspace,
                                                        const Request &request,
                                                        StringRef shapes,
                                                        bool measures) {
  std::vector<TuningTask> tasks;
  if (!request.payload.empty())
    if (Error error =
            addTasks(workspace, request, SourceText::read(request.payload),
                     measures && shapes.empty(), tasks))
      return error;
  if (shapes.empty())
    return tasks;

  LayerSignature like = tasks.empty()
                            ? LayerSignature{"matmul", "f16", "f16", "f32"}
                            : tasks.front().signature;
  if (like.kind != "matmul")
    return llvm::createStringError("--shapes is for matmuls, and this payload "
                                   "starts with a layer of the kind " +
                                   like.kind);
  tasks.clear();
  for (StringRef shape : llvm::split(shapes, ',')) {
    llvm::Expected<std::string> contents = writeMatmul(shape, like);
    if (!contents)
      return contents.takeError();
    if (Error error =
            addTasks(workspace, request, SourceText::get(*contents, shape),
                     measures, tasks))
      return error;
  }
  return tasks;
}
