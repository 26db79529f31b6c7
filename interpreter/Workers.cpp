//===- Workers.cpp - Jobs in processes of their own -----------------------===//

#include "interpreter/Workers.h"

#include "interpreter/Flags.h"
#include "llvm/Support/Threading.h"

#include <csignal>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace heddle;
using namespace llvm;

Error heddle::parseCount(const Arguments &arguments, StringRef flag,
                         unsigned &count) {
  if (arguments.has(flag) &&
      (arguments.get(flag).getAsInteger(10, count) || !count))
    return make_error<UsageError>(flag + " takes a whole number, from 1 on");
  return Error::success();
}

Expected<Workers> Workers::parse(const Arguments &arguments) {
  Workers workers{hardware_concurrency().compute_thread_count()};
  if (Error error = parseCount(arguments, "--jobs", workers.count))
    return error;
  if (Error error = parseCount(arguments, "--timeout", workers.timeoutSeconds))
    return error;
  return workers;
}

StringRef heddle::findFirstError(StringRef log) {
  return log.split("error: ").second.split('\n').first;
}

static JobEnd collect(std::FILE *file, int status, unsigned timeoutSeconds) {
  constexpr size_t kMaxLogBytes = 1 << 20;
  std::string log(kMaxLogBytes, '\0');
  log.resize(std::fseek(file, 0, SEEK_SET)
                 ? 0
                 : std::fread(log.data(), 1, log.size(), file));
  std::fclose(file);
  if (status == 0)
    return {};
  JobEnd end{.log = join(split(log, getDriver().catalogFolder), "<catalogue>/"),
             .wasKilled = WIFSIGNALED(status)};
  if (end.wasKilled)
    end.log +=
        WTERMSIG(status) == SIGALRM
            ? formatv("error: timed out after {0} s\n", timeoutSeconds).str()
            : formatv("error: crashed with signal {0}\n", WTERMSIG(status))
                  .str();
  end.failure = findFirstError(end.log);
  if (end.failure.empty())
    end.failure = "failed";
  return end;
}

Error Workers::run(size_t jobs, function_ref<Error(size_t)> work,
                   function_ref<void(size_t, const JobEnd &)> finish,
                   function_ref<unsigned(size_t)> getTimeout) const {
  /// Its log has no name, so nothing is left behind.
  struct Running {
    size_t index;
    std::FILE *log;
    unsigned seconds;
  };
  std::map<pid_t, Running> running;
  std::map<size_t, JobEnd> ended;
  // Whoever started this may have chosen not to hear from children.
  std::signal(SIGCHLD, SIG_DFL);
  for (size_t next = 0, told = 0; told < jobs;) {
    for (; next < jobs && running.size() < count; ++next) {
      outs().flush();
      unsigned own = getTimeout ? getTimeout(next) : 0;
      Running job{next, std::tmpfile(), own ? own : timeoutSeconds};
      pid_t child = job.log ? fork() : -1;
      if (child < 0)
        return createStringError("cannot start a process: " +
                                 errnoAsErrorCode().message());
      if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        alarm(job.seconds);
        dup2(fileno(job.log), STDOUT_FILENO);
        dup2(fileno(job.log), STDERR_FILENO);
        _exit(reportError(work(next)));
      }
      running[child] = job;
    }
    int status = 0;
    if (auto job = running.extract(wait(&status)))
      ended[job.mapped().index] =
          collect(job.mapped().log, status, job.mapped().seconds);
    for (; ended.contains(told); ++told)
      finish(told, ended.extract(told).mapped());
  }
  return Error::success();
}
