//===- CommandLine.h - Commands and their flags -----------------*- C++ -*-===//

#ifndef HEDDLE_INTERPRETER_COMMANDLINE_H
#define HEDDLE_INTERPRETER_COMMANDLINE_H

#include "Driver/Errors.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <vector>

namespace heddle {

struct Flag {
  llvm::StringRef name;
  /// What the value is called in the help; empty if it takes none.
  llvm::StringRef value;
  llvm::StringRef help;
  bool repeats = false;
  /// What mlir-transform-opt calls it.
  llvm::StringRef alias;
};

class Arguments;

struct Command {
  llvm::StringRef name;
  /// What its one positional argument is called; empty if it has none, and in
  /// brackets if it is optional.
  llvm::StringRef operand;
  llvm::StringRef summary, example;
  std::vector<Flag> flags;
  llvm::Error (*run)(const Arguments &);

  void printHelp(llvm::raw_ostream &os) const;
};

class Arguments {
public:
  static llvm::Expected<Arguments> parse(const Command &command,
                                         llvm::ArrayRef<llvm::StringRef> words);

  llvm::StringRef getOperand() const { return operand.value_or(""); }
  bool has(llvm::StringRef flag) const { return values.contains(flag); }
  llvm::StringRef get(llvm::StringRef flag,
                      llvm::StringRef otherwise = "") const {
    return has(flag) ? getAll(flag).front() : otherwise;
  }
  llvm::ArrayRef<llvm::StringRef> getAll(llvm::StringRef flag) const {
    if (!has(flag))
      return {};
    return values.at(flag);
  }

private:
  std::optional<llvm::StringRef> operand;
  llvm::StringMap<std::vector<llvm::StringRef>> values;
};

/// Prints `error`, unless that has been done, and returns the exit status.
int reportError(llvm::Error error);

Command getApplyCommand();
Command getDoctorCommand();
Command getEstimateCommand();
Command getExplainCommand();
Command getListCommand();
Command getLspCommand();
Command getRegressCommand();
Command getRunCommand();
Command getShowCommand();
Command getSimulateCommand();
Command getTuneCommand();
Command getVerifyCommand();

} // namespace heddle

#endif // HEDDLE_INTERPRETER_COMMANDLINE_H
