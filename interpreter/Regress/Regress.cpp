//===- Regress.cpp - heddle regress ---------------------------------------===//
//
// Each case is a process of its own, so a crash or a hang loses only that case.
//
//===----------------------------------------------------------------------===//

#include "interpreter/Regress/Case.h"
#include "interpreter/Regress/Junit.h"
#include "interpreter/Workspace.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Threading.h"

#include <csignal>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace heddle;
using namespace heddle::regress;
using namespace llvm;

namespace {

struct Options {
  unsigned jobs = hardware_concurrency().compute_thread_count();
  unsigned timeoutSeconds = 300;
  size_t shard = 1, shards = 1;
  bool updates = false;
  std::string folder;
};

/// A case that is running. Its log has no name, so nothing is left behind.
struct Job {
  size_t index;
  std::FILE *log;
};

} // namespace

static Expected<Options> parseOptions(const Arguments &arguments) {
  Options options{.updates = arguments.has("--update"),
                  .folder =
                      sys::path::parent_path(arguments.getOperand()).str()};
  for (auto [flag, number] : {std::pair("--jobs", &options.jobs),
                              {"--timeout", &options.timeoutSeconds}})
    if (arguments.has(flag) &&
        (arguments.get(flag).getAsInteger(10, *number) || !*number))
      return make_error<UsageError>(Twine(flag) +
                                    " takes a whole number, from 1 on");
  auto [shard, shards] = arguments.get("--shard", "1/1").split('/');
  if (shard.getAsInteger(10, options.shard) ||
      shards.getAsInteger(10, options.shards) || !options.shards ||
      options.shard > options.shards)
    return make_error<UsageError>("--shard takes I/N, where I is from 1 to N");
  return options;
}

static unsigned getTimeout(const Case &one, const Options &options) {
  return one.timeoutSeconds ? std::min<int64_t>(one.timeoutSeconds, INT32_MAX)
                            : options.timeoutSeconds;
}

[[noreturn]] static void runChild(const Case &one, const Options &options,
                                  std::FILE *log) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  alarm(getTimeout(one, options));
  dup2(fileno(log), STDOUT_FILENO);
  dup2(fileno(log), STDERR_FILENO);
  // From the suite's folder, messages name the same paths on every machine.
  if (!options.folder.empty() && chdir(options.folder.c_str()))
    _exit(reportError(createStringError("cannot enter the suite's folder")));
  _exit(reportError(checkCase(one, options.updates)));
}

static Outcome collect(const Case &one, const Options &options, std::FILE *file,
                       int status) {
  constexpr size_t kMaxLogBytes = 1 << 20;
  Outcome outcome{one.name};
  std::string log(kMaxLogBytes, '\0');
  log.resize(std::fseek(file, 0, SEEK_SET)
                 ? 0
                 : std::fread(log.data(), 1, log.size(), file));
  std::fclose(file);
  if (status == 0)
    return outcome;
  outcome.log = join(split(log, getCatalogFolder()), "<catalogue>/");
  if (WIFSIGNALED(status))
    outcome.log +=
        WTERMSIG(status) == SIGALRM
            ? formatv("error: timed out after {0} s\n",
                      getTimeout(one, options))
                  .str()
            : formatv("error: crashed with signal {0}\n", WTERMSIG(status))
                  .str();
  outcome.failure =
      StringRef(outcome.log).split("error: ").second.split('\n').first;
  if (outcome.failure.empty())
    outcome.failure = "failed";
  return outcome;
}

/// Prints in the suite's order, whichever case finishes first.
static Expected<std::vector<Outcome>> runCases(ArrayRef<Case> cases,
                                               const Options &options) {
  std::vector<std::optional<Outcome>> finished(cases.size());
  std::vector<Outcome> outcomes;
  std::map<pid_t, Job> running;
  // Whoever started this may have chosen not to hear from children.
  std::signal(SIGCHLD, SIG_DFL);
  for (size_t next = 0; outcomes.size() < cases.size();) {
    for (; next < cases.size() && running.size() < options.jobs; ++next) {
      outs().flush();
      std::FILE *log = std::tmpfile();
      pid_t child = log ? fork() : -1;
      if (child < 0)
        return createStringError("cannot start a case: " +
                                 errnoAsErrorCode().message());
      if (child == 0)
        runChild(cases[next], options, log);
      running[child] = {next, log};
    }
    int status = 0;
    auto job = running.extract(wait(&status));
    if (!job)
      continue;
    auto [index, log] = job.mapped();
    finished[index] = collect(cases[index], options, log, status);
    while (outcomes.size() < cases.size() && finished[outcomes.size()]) {
      const Outcome &outcome =
          outcomes.emplace_back(*finished[outcomes.size()]);
      errs() << formatv("[{0}/{1}] ", outcomes.size(), cases.size())
             << (errs().is_displayed() ? "" : outcome.name + "\n");
      outs() << (outcome.failure.empty() ? "ok      " : "FAILED  ")
             << outcome.name << "\n"
             << outcome.log;
      outs().flush();
    }
  }
  return outcomes;
}

static Error runSuite(const Arguments &arguments) {
  Expected<Options> options = parseOptions(arguments);
  if (!options)
    return options.takeError();
  Expected<std::vector<Case>> all = readSuite(arguments.getOperand());
  if (!all)
    return all.takeError();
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

  Expected<std::vector<Outcome>> outcomes = runCases(cases, *options);
  if (!outcomes)
    return outcomes.takeError();
  size_t passed = count_if(*outcomes, [](const Outcome &outcome) {
    return outcome.failure.empty();
  });
  outs() << formatv("{0} passed, {1} failed\n", passed, cases.size() - passed);
  if (arguments.has("--junit"))
    if (Error error = writeFile(arguments.get("--junit"), [&](raw_ostream &os) {
          writeJunit(os, sys::path::stem(arguments.getOperand()), *outcomes);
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
