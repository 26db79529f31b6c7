//===- Regress.cpp - heddle regress ---------------------------------------===//

#include "Driver/Files.h"
#include "interpreter/Regress/Case.h"
#include "interpreter/Regress/Junit.h"
#include "interpreter/Workers.h"
#include "llvm/Support/Path.h"

#include <filesystem>
#include <set>
#include <unistd.h>

using namespace heddle;
using namespace heddle::regress;
using namespace llvm;

namespace {

struct Options {
  Workers workers;
  size_t shard = 1, shards = 1;
  bool updates = false;
  std::string folder;
};

} // namespace

static Expected<Options> parseOptions(const Arguments &arguments) {
  Expected<Workers> workers = Workers::parse(arguments);
  if (!workers)
    return workers.takeError();
  Options options{.workers = *workers,
                  .updates = arguments.has("--update"),
                  .folder =
                      sys::path::parent_path(arguments.getOperand()).str()};
  auto [shard, shards] = arguments.get("--shard", "1/1").split('/');
  if (shard.getAsInteger(10, options.shard) ||
      shards.getAsInteger(10, options.shards) || !options.shards ||
      options.shard > options.shards)
    return make_error<UsageError>("--shard takes I/N, where I is from 1 to N");
  return options;
}

static Expected<std::vector<CaseResult>> runCases(ArrayRef<Case> cases,
                                                  const Options &options) {
  std::vector<CaseResult> outcomes;
  auto check = [&](size_t index) -> Error {
    // From the suite's folder, messages name the same paths on every machine.
    if (!options.folder.empty() && chdir(options.folder.c_str()))
      return createStringError("cannot enter the suite's folder");
    return checkCase(cases[index], options.updates);
  };
  auto tell = [&](size_t index, const JobEnd &end) {
    const std::string &name = cases[index].name;
    outcomes.push_back({name, end.failure, end.log});
    errs() << formatv("[{0}/{1}] ", index + 1, cases.size())
           << (errs().is_displayed() ? "" : name + "\n");
    outs() << (end.failure.empty() ? "ok      " : "FAILED  ") << name << "\n"
           << end.log;
    outs().flush();
  };
  if (Error error =
          options.workers.run(cases.size(), check, tell, [&](size_t index) {
            return std::min<int64_t>(cases[index].timeoutSeconds, INT32_MAX);
          }))
    return error;
  return outcomes;
}

/// No golden or report may take the place of a file that any case reads.
static Error checkOutputs(const Arguments &arguments, const Options &options,
                          ArrayRef<Case> cases) {
  auto locate = [&](const std::string &path) {
    return (std::filesystem::path(options.folder) / path).string();
  };
  std::set<std::string> read = {arguments.getOperand().str()}, goldens;
  for (const Case &one : cases) {
    copy(one.request.listInputs(options.folder),
         std::inserter(read, read.end()));
    read.insert(locate(one.patterns));
    goldens.insert(locate(one.golden));
  }
  std::vector inputs(read.begin(), read.end());
  for (const std::string &golden : goldens)
    if (options.updates)
      if (Error error = checkIsNoInput(golden, inputs))
        return error;
  append_range(inputs, goldens);
  return checkIsNoInput(arguments.get("--junit"), inputs);
}

static Error runSuite(const Arguments &arguments) {
  Expected<Options> options = parseOptions(arguments);
  if (!options)
    return options.takeError();
  Expected<std::vector<Case>> all = readSuite(arguments.getOperand());
  if (!all)
    return all.takeError();
  if (Error error = checkOutputs(arguments, *options, *all))
    return error;
  StringRef only = arguments.get("--only");
  erase_if(*all, [&](const Case &one) {
    return !StringRef(one.name).contains(only);
  });
  if (all->empty())
    return createStringError("no case has '" + only + "' in its name");
  // Shard 0 is shard N, so a job array may count from either 0 or 1.
  std::vector<Case> cases;
  for (auto [index, one] : enumerate(*all))
    if ((index + 1) % options->shards == options->shard % options->shards)
      cases.push_back(one);

  Expected<std::vector<CaseResult>> outcomes = runCases(cases, *options);
  if (!outcomes)
    return outcomes.takeError();
  size_t passed = count_if(*outcomes, [](const CaseResult &outcome) {
    return outcome.failure.empty();
  });
  outs() << formatv("{0} passed, {1} failed\n", passed, cases.size() - passed);
  if (arguments.has("--junit"))
    if (Error error =
            writeOutput(arguments.get("--junit"), [&](raw_ostream &os) {
              writeJunit(os, sys::path::stem(arguments.getOperand()),
                         *outcomes);
            }))
      return error;
  return passed == cases.size() ? Error::success()
                                : make_error<ReportedError>();
}

Command heddle::getRegressCommand() {
  return {
      "regress",
      "SUITE.yaml",
      "Check a suite of payloads against goldens, the simulator and limits.",
      "suite.yaml --junit results.xml --shard 1/4",
      {{"--update", "", "write the goldens of the cases that otherwise pass"},
       {"--junit", "FILE", "write the results as JUnit XML"},
       {"--shard", "I/N", "run every Nth case, from the Ith"},
       {"--only", "TEXT", "run the cases with this in their name"},
       {"--jobs", "N", "cases at once; one for each core by default"},
       {"--timeout", "SECONDS", "for each case; 300 by default"}},
      runSuite};
}
