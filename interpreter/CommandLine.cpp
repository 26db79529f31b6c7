//===- CommandLine.cpp - Commands and their flags -------------------------===//

#include "interpreter/CommandLine.h"

#include "llvm/Support/FormatVariadic.h"

using namespace heddle;
using namespace llvm;

char UsageError::ID;
char ReportedError::ID;

void Command::printHelp(raw_ostream &os) const {
  os << "usage: heddle " << name << (operand.empty() ? "" : " ") << operand
     << (flags.empty() ? "" : " [flags]") << "\n\n"
     << summary << "\n\n";
  for (const Flag &flag : flags)
    os << formatv("  {0,-24} {1}\n", flag.name + " " + flag.value, flag.help);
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
    auto flag = std::ranges::find(command.flags, name, &Flag::name);
    if (flag == command.flags.end())
      return make_error<UsageError>(command.name + " has no flag " + name);
    if (result.has(name) && !flag->repeats)
      return make_error<UsageError>(name + " is given twice");
    if (flag->value.empty() && name != word)
      return make_error<UsageError>(name + " takes no value");
    if (!flag->value.empty() && name == word && !words.empty())
      value = words.consume_front();
    if (!flag->value.empty() && value.empty())
      return make_error<UsageError>(name + " needs a value: " + flag->value);
    result.values[name].push_back(value);
  }
  if (!command.operand.empty() && !result.operand)
    return make_error<UsageError>(command.name + " needs a " + command.operand);
  return result;
}
