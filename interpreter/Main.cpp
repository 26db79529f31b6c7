//===- Main.cpp - The heddle tool -----------------------------------------===//

#include "interpreter/CommandLine.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/FormatVariadic.h"

#include "Driver/Driver.h"
#include "Support/TextFile.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/thread.h"
#include <csignal>
#include <unistd.h>

using namespace heddle;
using namespace llvm;

static constexpr int kExitFailure = 1;

/// Simulated host code runs in this process with few checks, and MLIR is often
/// built without assertions. Either may fault, and callers are promised a
/// status.
static void exitOnFaults() {
  static std::array<char, 1 << 16> stack;
  stack_t alternate{stack.data(), 0, stack.size()};
  sigaltstack(&alternate, nullptr);
  struct sigaction action = {};
  action.sa_flags = SA_ONSTACK;
  action.sa_handler = [](int signal) {
    StringRef message =
        signal == SIGFPE
            ? "error: the simulated program divided an integer by zero\n"
            : "error: stopped by a fault: a stray access or endless recursion "
              "in the program's host code, or a bug in Heddle or MLIR\n";
    [[maybe_unused]] ssize_t written =
        write(STDERR_FILENO, message.data(), message.size());
    _exit(kExitFailure);
  };
  for (int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP})
    sigaction(signal, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  install_fatal_error_handler([](void *, const char *reason, bool) {
    errs() << "error: " << reason << "\n";
    _exit(kExitFailure);
  });
}

static void printOverview(ArrayRef<Command> commands, raw_ostream &os) {
  os << "usage: heddle COMMAND [arguments]\n\n";
  for (const Command &command : commands)
    os << formatv("  {0,-8} {1}\n", command.name, command.summary);
  os << "\nexamples:\n";
  for (const Command &command : commands.take_front(6))
    os << "  heddle " << command.name << " " << command.example << "\n";
  os << "\n`heddle COMMAND --help` lists a command's flags, and `heddle "
        "--version` prints the version.\n";
}

static Error dispatch(ArrayRef<StringRef> words) {
  std::array commands = {
      getApplyCommand(),    getVerifyCommand(),   getRunCommand(),
      getEstimateCommand(), getExplainCommand(),  getTuneCommand(),
      getRegressCommand(),  getSimulateCommand(), getListCommand(),
      getShowCommand(),     getDoctorCommand(),   getLspCommand()};
  auto asksForHelp = [](StringRef word) {
    return word == "--help" || word == "-h";
  };
  if (words.empty()) {
    printOverview(commands, errs());
    return make_error<UsageError>("no command given");
  }
  if (asksForHelp(words.front())) {
    printOverview(commands, outs());
    return Error::success();
  }
  if (words.front() == "--version") {
    outs() << "heddle " HEDDLE_VERSION " (MLIR " LLVM_VERSION_STRING ")\n";
    return Error::success();
  }
  const Command *command =
      std::ranges::find(commands, words.front(), &Command::name);
  if (command == commands.end())
    return make_error<UsageError>(
        "unknown command '" + words.front() + "'" +
        suggest(words.front(),
                map_to_vector(commands, std::mem_fn(&Command::name))));
  if (any_of(words, asksForHelp)) {
    command->printHelp(outs());
    return Error::success();
  }
  Expected<Arguments> arguments =
      Arguments::parse(*command, words.drop_front());
  return arguments ? command->run(*arguments) : arguments.takeError();
}

int main(int argc, char **argv) {
  int status = 0;
  llvm::thread(std::optional(Driver::kStackBytes), [&] {
    exitOnFaults();
    status =
        reportError(dispatch(SmallVector<StringRef>(argv + 1, argv + argc)));
  }).join();
  outs().flush();
  if (!outs().has_error())
    return status;
  std::string why = outs().error().message();
  outs().clear_error();
  return reportError(
      createStringError("cannot write to standard output: " + why));
}
