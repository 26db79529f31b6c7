//===- Tune.cpp - heddle tune ---------------------------------------------===//

#include "CodeGen/Backend.h"
#include "Driver/Files.h"
#include "Support/Refusal.h"
#include "Support/TemporaryFolder.h"
#include "interpreter/Tune/Kit.h"
#include "interpreter/Tune/Tasks.h"
#include "llvm/Support/FileSystem.h"

#include <csignal>
#include <unistd.h>

using namespace heddle;
using namespace heddle::tune;
using namespace llvm;

/// Every file of a search appears whole or not at all, so it can stop anywhere.
static void stopOnInterrupt() {
  static pid_t parent = getpid();
  for (int signal : {SIGINT, SIGTERM}) {
    std::signal(signal, [](int own) {
      // A worker that exited would seem to have been refused.
      if (getpid() != parent) {
        std::signal(own, SIG_DFL);
        raise(own);
        return;
      }
      constexpr std::string_view kMessage =
          "\nerror: interrupted; with -o or --pack, the same command resumes\n";
      [[maybe_unused]] ssize_t written =
          write(STDERR_FILENO, kMessage.data(), kMessage.size());
      _exit(1);
    });
  }
}

static void printRanking(raw_ostream &os, ArrayRef<TunedEntry> candidates,
                         bool isMeasured) {
  constexpr size_t kShown = 8;
  os << "\n"
     << candidates.front().key.describe()
     << (isMeasured ? ", as measured:\n"
                    : ". These are estimates, not timings:\n");
  SmallVector<StringRef> columns = {"measured_us"};
  if (!isMeasured)
    columns = {"estimated_us", "blocks",      "waves",
               "registers",    "stack_bytes", "bound"};
  auto printRow = [&](auto getCell, StringRef last) {
    for (StringRef column : columns)
      os << right_justify(getCell(column),
                          column == "bound" ? 17 : column.size())
         << "  ";
    os << last << "\n";
  };
  printRow(std::identity(), "schedule");
  for (const TunedEntry &candidate : candidates.take_front(kShown))
    printRow(
        [&](StringRef column) {
          auto found = candidate.findings.find(column);
          return found == candidate.findings.end() ? "-"
                                                   : StringRef(found->second);
        },
        describe(candidate));
}

/// The file to add to: what -o names, if that has anything in it.
static Expected<TunedFile> readOutput(StringRef path) {
  if (path.ends_with("/") || sys::fs::is_directory(path))
    return createStringError("-o takes a file, and " + path + " is a folder");
  uint64_t bytes = 0;
  if (path == "-" || !sys::fs::is_regular_file(path) ||
      sys::fs::file_size(path, bytes) || !bytes)
    return TunedFile();
  return TunedFile::read(path);
}

/// Prints each layer's ranking, and writes its best to -o. A layer that has
/// none is an error, but costs the others nothing.
static Error conclude(ArrayRef<std::string> layers, bool isMeasured,
                      StringRef output) {
  Expected<TunedFile> file = readOutput(output);
  if (!file)
    return file.takeError();
  std::vector<TunedEntry> best;
  bool hasFailed = false;
  for (const std::string &layer : layers) {
    auto candidates = readCandidates(layer, isMeasured);
    if (!candidates) {
      hasFailed |= reportError(candidates.takeError()) != 0;
      continue;
    }
    const TunedEntry &first = candidates->front();
    if (std::ranges::count(best, first.key, &TunedEntry::key))
      return createStringError("the kit has two searches for " +
                               first.key.describe() + "; remove one folder");
    printRanking(output == "-" ? errs() : outs(), *candidates, isMeasured);
    if (const TunedEntry *old = file->lookup(first.key);
        old && !isMeasured && old->findings.contains("measured_us"))
      errs() << output << ":" << old->line
             << ": warning: this entry is measured, and an estimate does not "
                "replace it\n";
    else
      best.push_back(first);
  }
  if (!best.empty()) {
    Expected<std::string> text = file->merge(best);
    if (!text)
      return text.takeError();
    if (Error error =
            writeOutput(output, [&](raw_ostream &os) { os << *text; }))
      return error;
  }
  return hasFailed ? make_error<ReportedError>() : Error::success();
}

/// Compiles the candidates into `search.folder`, and measures or packs them.
static Error runSearch(const Search &search, const Arguments &arguments,
                       ArrayRef<TuningTask> tasks) {
  if (Error error = Backend::of(*tasks.front().chip).checkCanMeasure()) {
    if (search.makesBundles)
      return error;
    consumeError(std::move(error));
    errs() << "warning: without ptxas, registers are guessed and spills are "
              "not seen\n";
  }
  if (search.makesBundles)
    if (Error error = startKit(search.folder, search.request.listInputs()))
      return error;
  std::vector<std::string> layers;
  bool hasFailed = false;
  for (const TuningTask &task : tasks) {
    if (Expected<std::string> layer = search.compile(task))
      layers.push_back(*layer);
    else if (layer.errorIsA<Refusal>())
      return layer.takeError();
    else
      hasFailed |= reportError(layer.takeError()) != 0;
  }
  auto finish = [&](Error error) {
    return error || !hasFailed ? std::move(error) : make_error<ReportedError>();
  };
  if (layers.empty())
    return finish(Error::success());
  if (arguments.has("--pack")) {
    outs() << formatv("Copy {0} to the GPU's machine, and run `sh run.sh` in "
                      "it. Bring it back for\n`heddle tune --from-kit {0} -o "
                      "TUNED.yaml`.\n",
                      search.folder);
    return finish(Error::success());
  }
  if (search.makesBundles)
    if (Error error = runKit(search.folder))
      return error;
  return finish(
      conclude(layers, search.makesBundles, arguments.get("-o", "-")));
}

static Error tuneIn(Workspace &workspace, const Arguments &arguments,
                    const Request &request) {
  Expected<Workers> workers = Workers::parse(arguments);
  if (!workers)
    return workers.takeError();
  bool packs = arguments.has("--pack");
  Search search{workspace, request, *workers, /*budget=*/16,
                packs || arguments.get("--device") == "gpu"};
  if (Error error = parseCount(arguments, "--budget", search.budget))
    return error;
  StringRef output = arguments.get("-o", "-");
  Expected<TunedFile> file = readOutput(output);
  if (!file)
    return file.takeError();
  auto tasks = findTasks(workspace, request, arguments.get("--shapes"),
                         search.makesBundles);
  if (!tasks)
    return tasks.takeError();
  // Better to find now that the results could not be kept.
  std::vector<TunedEntry> placeholders;
  std::string name = search.makesBundles ? "gpu" : "model";
  for (const TuningTask &task : *tasks) {
    placeholders.push_back({task.getKey(), "auto"});
    name += task.getKey().describe();
  }
  if (Error error = file->merge(placeholders).takeError())
    return error;

  Expected<TemporaryFolder> temporary = TemporaryFolder::create();
  if (!temporary)
    return temporary.takeError();
  bool isSpecial = output == "-" || (sys::fs::exists(output) &&
                                     !sys::fs::is_regular_file(output));
  // Runs that add to one file at the same time keep out of each other's way.
  search.folder = packs       ? arguments.get("--pack").str()
                  : isSpecial ? temporary->getPath()
                              : (output + ".work-" + hashText(name)).str();
  if (std::error_code code = sys::fs::create_directories(search.folder))
    return createFileError(search.folder, code);
  stopOnInterrupt();
  Error error = runSearch(search, arguments, *tasks);
  // After a failure, a kit stays for its logs and its timings.
  if (!packs && (!error || !search.makesBundles))
    error = joinErrors(
        std::move(error),
        errorCodeToError(sys::fs::remove_directories(search.folder)));
  return error;
}

static Error checkUsage(const Arguments &arguments) {
  StringRef device = arguments.get("--device");
  bool hasPayload = !arguments.getOperand().empty();
  bool hasTask = hasPayload || arguments.has("--shapes");
  std::pair<bool, StringRef> mistakes[] = {
      {!is_contained({"", "model", "gpu"}, device),
       "--device takes model or gpu"},
      {hasTask == arguments.has("--from-kit"),
       "tune needs a PAYLOAD or --shapes, or else --from-kit"},
      {arguments.has("--pack") &&
           (device == "model" || arguments.has("-o") || !hasTask),
       "--pack only compiles for a GPU; -o goes with --from-kit, afterwards"},
      {arguments.has("--shapes") &&
           (arguments.has("--sizes") || arguments.has("--function")),
       "--shapes excludes --sizes and --function"},
      {arguments.has("--sizes") && device != "gpu" && !arguments.has("--pack"),
       "--sizes is for measuring; the cost model takes a dynamic size as 4096"},
      {arguments.has("--stop-after"), "tune needs all of a schedule's steps"}};
  for (auto [isMade, message] : mistakes)
    if (isMade)
      return make_error<UsageError>(message);
  return Error::success();
}

static Error runTune(const Arguments &arguments) {
  if (Error error = checkUsage(arguments))
    return error;
  if (!arguments.has("--from-kit"))
    return runInDriver(arguments, [&](Workspace &workspace, Request &request) {
      return tuneIn(workspace, arguments, request);
    });
  auto layers = listLayers(arguments.get("--from-kit"));
  if (!layers)
    return layers.takeError();
  return conclude(*layers, /*isMeasured=*/true, arguments.get("-o", "-"));
}

Command heddle::getTuneCommand() {
  return {
      "tune",
      "[PAYLOAD]",
      "Search schedules and knobs, and write the best for --tuned.",
      "matmul.mlir --target sm_80 --device model -o tuned.yaml",
      withPayloadFlags(
          {{"--device", "model|gpu", "estimate (the default), or measure"},
           {"--budget", "N",
            "candidates to compile for a layer; 16 by default"},
           {"-o", "TUNED.yaml",
            "the file to add to; standard output by default"},
           {"--shapes", "MxNxK,...",
            "tune matmuls of these sizes, with the payload's types or f16"},
           {"--sizes", "N,N,...", "the dynamic sizes to measure at"},
           {"--pack", "DIR", "compile the candidates as a kit, and stop"},
           {"--from-kit", "DIR", "read the timings of a kit that has run"},
           {"--jobs", "N",
            "compilations at once; one for each core by default"},
           {"--timeout", "SECONDS", "for each compilation; 300 by default"}}),
      runTune};
}
