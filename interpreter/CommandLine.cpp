//===- CommandLine.cpp - Commands and their flags -------------------------===//

#include "interpreter/CommandLine.h"

#include "Support/TextFile.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace heddle;
using namespace llvm;

void Command::printHelp(raw_ostream &os) const {
  os << "usage: heddle " << name << (operand.empty() ? "" : " ") << operand
     << (flags.empty() ? "" : " [flags]") << "\n\n"
     << summary << "\n\n";
  for (const Flag &flag : flags)
    os << formatv("  {0,-32} {1}{2}\n", flag.name + " " + flag.value, flag.help,
                  flag.alias.empty() ? "" : ("; also " + flag.alias).str());
  os << (flags.empty() ? "" : "\n") << "example: heddle " << name << " "
     << example << "\n";
}

Expected<Arguments> Arguments::parse(const Command &command,
                                     ArrayRef<StringRef> words) {
  Arguments result;
  while (!words.empty()) {
    StringRef word = words.consume_front();
    if (word == "-" || !word.starts_with("-")) {
      if (command.operand.empty() || result.operand)
        return make_error<UsageError>("unexpected argument '" + word + "'");
      result.operand = word;
      continue;
    }
    auto [name, value] = word.split('=');
    // LLVM's tools take a long flag with one dash too.
    auto flag = find_if(command.flags, [name = name](const Flag &known) {
      auto matches = [&](StringRef full) {
        return name == full || (name.size() > 2 && name == full.substr(1));
      };
      return matches(known.name) || matches(known.alias);
    });
    if (flag == command.flags.end())
      return make_error<UsageError>(
          command.name + " has no flag " + name +
          suggest(name,
                  map_to_vector(command.flags, std::mem_fn(&Flag::name))));
    bool hasValue = name != word;
    name = flag->name;
    if (result.has(name) && !flag->repeats)
      return make_error<UsageError>(name + " is given twice");
    if (flag->value.empty() && value == "false")
      continue;
    if (flag->value.empty() && hasValue && value != "true")
      return make_error<UsageError>(name + " takes no value");
    if (!flag->value.empty() && !hasValue && !words.empty())
      value = words.consume_front();
    if (!flag->value.empty() && value.empty())
      return make_error<UsageError>(name + " needs a value: " + flag->value);
    result.values[name].push_back(value);
  }
  if (!command.operand.empty() && !command.operand.starts_with("[") &&
      !result.operand)
    return make_error<UsageError>(command.name + " needs a " + command.operand);
  return result;
}

int heddle::reportError(Error error) {
  constexpr int kExitFailure = 1, kExitUsage = 2;
  int status = 0;
  handleAllErrors(
      std::move(error), [&](const ReportedError &) { status = kExitFailure; },
      [&](const UsageError &usage) {
        if (!usage.message().empty())
          errs() << "error: " << usage.message() << "\n";
        errs() << "See heddle --help.\n";
        status = kExitUsage;
      },
      [&](const ErrorInfoBase &other) {
        errs() << "error: " << other.message() << "\n";
        status = kExitFailure;
      });
  return status;
}
