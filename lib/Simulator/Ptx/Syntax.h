//===- Syntax.h - PTX as it is written --------------------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_PTX_SYNTAX_H
#define HEDDLE_SIMULATOR_PTX_SYNTAX_H

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringRef.h"

#include <map>
#include <optional>
#include <vector>

namespace heddle::sim::ptx {

struct Operand {
  enum class Kind : uint8_t {
    /// With `value` added, if it names a variable.
    Name,
    Integer,
    Single,
    Double,
    /// In square brackets.
    Address,
    /// In braces or parentheses, or either side of a bar.
    List
  };
  Kind kind;
  llvm::StringRef name;
  uint64_t value = 0;
  bool isNegated = false;
  std::vector<Operand> parts;
};

struct Variable {
  llvm::StringRef name, space, type;
  uint64_t alignment = 0, lanes = 1, elements = 1;
  /// The N of a name with <N>.
  std::optional<uint64_t> range;
  /// It is flat, however it was nested.
  std::vector<Operand> initial;
};

struct Statement {
  enum class Kind : uint8_t { Instruction, Label, Targets, Variable, Block };
  Kind kind;
  unsigned line;
  /// The last .loc before it: a file's number, a line and a column.
  std::array<uint64_t, 3> source;
  /// An opcode with its modifiers, or a label.
  std::string text;
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  std::vector<ptx::Variable> variables;
  std::vector<Statement> body;
};

struct Routine {
  llvm::StringRef name;
  bool isEntry;
  std::vector<Variable> results, parameters;
  /// Such as ".maxntid", with their numbers.
  std::map<llvm::StringRef, std::vector<uint64_t>> directives;
  /// A Block, unless this only declares the function.
  std::optional<Statement> body;
};

/// It refers to the text that it was parsed from.
struct Module {
  std::string fileName;
  llvm::StringRef target;
  std::map<uint64_t, std::string> files;
  llvm::StringMap<Variable> variables;
  std::vector<Routine> routines;
};

constexpr size_t kMaxTextBytes = 256 << 20, kMaxNesting = 64;

/// Throws a LoadFailure.
Module parse(llvm::StringRef text, llvm::StringRef fileName);

} // namespace heddle::sim::ptx

#endif // HEDDLE_SIMULATOR_PTX_SYNTAX_H
