//===- Parser.cpp - Reading PTX -------------------------------------------===//

#include "Simulator/Machine/KernelBuilder.h"
#include "Simulator/Ptx/Syntax.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace heddle::sim;
using namespace heddle::sim::ptx;
using llvm::formatv;
using llvm::StringRef;

namespace {
class Parser {
public:
  Parser(StringRef text, StringRef fileName)
      : rest(text), module{fileName.str()} {}

  Module run();

private:
  [[noreturn]] void fail(const llvm::Twine &message) const {
    throw LoadFailure(formatv("{0}:{1}", module.fileName, line), message);
  }
  [[noreturn]] void failExpecting(const llvm::Twine &what) const;
  void skipBlanks();
  /// Returns the current token, and reads the next. It is empty at the end.
  StringRef advance();
  bool accept(StringRef text) { return token == text && !advance().empty(); }
  void expect(StringRef text);
  void skipLine();
  llvm::SaveAndRestore<size_t> nest();

  StringRef parseName();
  uint64_t parseInteger();
  Operand parseNumber();
  Operand parseFactor();
  Operand parseSum();
  Operand parseOperand();
  std::vector<Operand> parseOperands(StringRef end);
  Variable parseVariableType();
  Variable parseDeclarator(Variable variable);
  std::vector<Variable> parseVariables();
  std::vector<Variable> parseParameters();
  void parseStatement(std::vector<Statement> &body);
  Statement parseBlock();
  void parseRoutine(bool isEntry);
  void parseFile();
  void parseTopLevel();

  StringRef rest, token;
  unsigned line = 1;
  size_t depth = 0;
  std::array<uint64_t, 3> source{};
  Module module;
};
} // namespace

static bool isNameChar(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '$' || c == '%';
}

static bool isSpace(StringRef token) {
  return llvm::is_contained(
      {".reg", ".param", ".local", ".shared", ".global", ".const"}, token);
}

void Parser::failExpecting(const llvm::Twine &what) const {
  std::string found;
  llvm::raw_string_ostream os(found);
  llvm::printEscapedString(token.take_front(40), os);
  fail("expected " + what + ", but found " +
       (token.empty() ? "the end" : "'" + found + "'"));
}

void Parser::skipBlanks() {
  for (size_t length = 1; length;) {
    length = rest.size() - rest.ltrim().size();
    if (rest.starts_with("//"))
      length = std::min(rest.find('\n'), rest.size());
    if (rest.starts_with("/*")) {
      if (rest.find("*/", 2) == StringRef::npos)
        fail("this comment never ends");
      length = rest.find("*/", 2) + 2;
    }
    line += rest.take_front(length).count('\n');
    rest = rest.drop_front(length);
  }
}

StringRef Parser::advance() {
  skipBlanks();
  size_t end = !rest.empty();
  auto at = [&](size_t index) {
    return index < rest.size() ? rest[index] : '\0';
  };
  if (at(0) == '"') {
    while (at(end) && at(end) != '"' && at(end) != '\n')
      end += at(end) == '\\' ? 2 : 1;
    if (at(end++) != '"')
      fail("this string never ends");
  } else if (at(0) == '.' || isNameChar(at(0))) {
    // A directive ends at the next dot, and an opcode goes on.
    bool isDecimal = llvm::isDigit(at(0)) && !llvm::isAlpha(at(1));
    for (;; ++end) {
      if (at(end) == ':' && at(end + 1) == ':')
        ++end;
      else if (!isNameChar(at(end)) && (at(end) != '.' || at(0) == '.') &&
               (!isDecimal || llvm::toLower(at(end - 1)) != 'e' ||
                (at(end) != '-' && at(end) != '+')))
        break;
    }
  }
  StringRef next = rest.take_front(end);
  rest = rest.drop_front(end);
  return std::exchange(token, next);
}

void Parser::expect(StringRef text) {
  if (!accept(text))
    failExpecting("'" + text + "'");
}

void Parser::skipLine() {
  for (unsigned own = line; line == own && !token.empty();)
    advance();
}

llvm::SaveAndRestore<size_t> Parser::nest() {
  if (depth == kMaxNesting)
    fail(formatv("brackets may nest at most {0} deep", kMaxNesting));
  return {depth, depth + 1};
}

StringRef Parser::parseName() {
  if (token.empty() || !isNameChar(token.front()) ||
      llvm::isDigit(token.front()))
    failExpecting("a name");
  return advance();
}

uint64_t Parser::parseInteger() {
  uint64_t value = 0;
  if (token.rtrim('U').getAsInteger(0, value))
    failExpecting("a whole number of up to 64 bits");
  advance();
  return value;
}

Operand Parser::parseNumber() {
  Operand number{Operand::Kind::Double};
  double real = 0;
  if (token.starts_with_insensitive("0f") ||
      token.starts_with_insensitive("0d")) {
    bool isSingle = llvm::toLower(token[1]) == 'f';
    number.kind = isSingle ? Operand::Kind::Single : Operand::Kind::Double;
    if (token.size() != (isSingle ? 10 : 18) ||
        token.drop_front(2).getAsInteger(16, number.value))
      failExpecting("the bits of a float");
  } else if (!token.starts_with_insensitive("0x") &&
             token.find_first_of(".eE") != StringRef::npos) {
    if (token.getAsDouble(real))
      failExpecting("a number");
    number.value = std::bit_cast<uint64_t>(real);
  } else {
    return {Operand::Kind::Integer, {}, parseInteger()};
  }
  advance();
  return number;
}

Operand Parser::parseFactor() {
  auto nested = nest();
  if (accept("!")) {
    Operand operand = parseFactor();
    operand.isNegated ^= true;
    return operand;
  }
  if (accept("-")) {
    Operand number = parseFactor();
    if (number.kind == Operand::Kind::Name)
      fail("only a number can have a minus sign");
    number.value =
        number.kind == Operand::Kind::Integer
            ? -number.value
            : number.value ^
                  uint64_t{1}
                      << (number.kind == Operand::Kind::Single ? 31 : 63);
    return number;
  }
  // An initial value says so where it is a generic address, as globals' all
  // are.
  if ((token == "generic" && rest.starts_with("(") && accept("generic")) ||
      token == "(") {
    expect("(");
    Operand inner = parseSum();
    expect(")");
    return inner;
  }
  return !token.empty() && llvm::isDigit(token.front())
             ? parseNumber()
             : Operand{Operand::Kind::Name, parseName()};
}

Operand Parser::parseSum() {
  auto getInteger = [&](const Operand &operand) {
    if (operand.kind != Operand::Kind::Integer)
      fail("only whole numbers can be added or multiplied here");
    return operand.value;
  };
  auto parseProduct = [&] {
    Operand product = parseFactor();
    while (accept("*"))
      product.value = getInteger(product) * getInteger(parseFactor());
    return product;
  };
  Operand sum = parseProduct();
  // A minus sign is left for the next term.
  while (accept("+") || token == "-")
    sum.value += getInteger(parseProduct());
  return sum;
}

std::vector<Operand> Parser::parseOperands(StringRef end) {
  auto nested = nest();
  std::vector<Operand> operands;
  while (!accept(end)) {
    if (!operands.empty() && !accept(","))
      failExpecting("',' or '" + end + "'");
    operands.push_back(parseOperand());
  }
  return operands;
}

Operand Parser::parseOperand() {
  if (accept("["))
    return {.kind = Operand::Kind::Address, .parts = parseOperands("]")};
  if (token == "{" || token == "(")
    return {.kind = Operand::Kind::List,
            .parts = parseOperands(advance() == "{" ? "}" : ")")};
  Operand first = parseSum();
  return accept("|") ? Operand{.kind = Operand::Kind::List,
                               .parts = {first, parseSum()}}
                     : first;
}

Variable Parser::parseVariableType() {
  constexpr uint64_t kMaxAlignment = 1 << 16;
  if (!isSpace(token))
    failExpecting("a state space");
  Variable variable{.space = advance().drop_front()};
  // What follows .ptr describes the memory that a parameter points to.
  for (bool isPointee = false; token.starts_with(".");) {
    StringRef word = advance().drop_front();
    if (word == "align") {
      uint64_t alignment = parseInteger();
      if (!llvm::isPowerOf2_64(alignment) || alignment > kMaxAlignment)
        fail(formatv("an alignment must be a power of two, up to {0}",
                     kMaxAlignment));
      variable.alignment = isPointee ? variable.alignment : alignment;
    } else if (word == "ptr") {
      isPointee = true;
    } else if (word == "v2" || word == "v4") {
      variable.lanes = word.back() - '0';
    } else if (variable.type.empty()) {
      variable.type = word;
    } else if (!isPointee) {
      fail("the simulator does not model a variable's '." + word + "'");
    }
  }
  return variable;
}

static void flatten(Operand operand, std::vector<Operand> &all) {
  if (operand.kind != Operand::Kind::List)
    all.push_back(std::move(operand));
  else
    for (Operand &part : operand.parts)
      flatten(std::move(part), all);
}

Variable Parser::parseDeclarator(Variable variable) {
  variable.name = parseName();
  if (accept("<")) {
    variable.range = parseInteger();
    expect(">");
  }
  while (accept("[")) {
    variable.elements =
        token == "]"
            ? 0
            : llvm::SaturatingMultiply(variable.elements, parseInteger());
    expect("]");
  }
  if (accept("="))
    flatten(parseOperand(), variable.initial);
  if (!variable.elements)
    variable.elements =
        llvm::divideCeil(variable.initial.size(), variable.lanes);
  return variable;
}

std::vector<Variable> Parser::parseVariables() {
  Variable type = parseVariableType();
  std::vector<Variable> variables;
  do
    variables.push_back(parseDeclarator(type));
  while (accept(","));
  expect(";");
  return variables;
}

std::vector<Variable> Parser::parseParameters() {
  std::vector<Variable> parameters;
  for (bool isOpen = accept("("); isOpen && !accept(")");) {
    if (!parameters.empty())
      expect(",");
    parameters.push_back(parseDeclarator(parseVariableType()));
  }
  return parameters;
}

void Parser::parseStatement(std::vector<Statement> &body) {
  using Kind = Statement::Kind;
  Statement statement{Kind::Instruction, line, source};
  if (accept(".loc")) {
    std::array<uint64_t, 3> place{parseInteger(), parseInteger(),
                                  parseInteger()};
    // Line 0 is for code that stands for several lines.
    source = place[1] ? place : source;
    if (token == ",")
      skipLine();
    return;
  }
  if (accept(".pragma")) {
    while (!token.empty() && advance() != ";") {
    }
    return;
  }
  if (accept(";"))
    return;
  if (token == "{") {
    statement = parseBlock();
  } else if (isSpace(token)) {
    statement.kind = Kind::Variable;
    statement.variables = parseVariables();
  } else {
    if (accept("@"))
      statement.guard = parseFactor();
    statement.text = parseName();
    if (statement.guard || !accept(":")) {
      while (token.starts_with("."))
        statement.text += advance();
    } else if (token == ".callprototype" || token == ".calltargets") {
      // Only an indirect call uses one, and that is refused.
      while (!token.empty() && advance() != ";") {
      }
      return;
    } else {
      statement.kind = accept(".branchtargets") ? Kind::Targets : Kind::Label;
    }
    if (statement.kind != Kind::Label)
      statement.operands = parseOperands(";");
  }
  body.push_back(std::move(statement));
}

Statement Parser::parseBlock() {
  auto nested = nest();
  Statement block{Statement::Kind::Block, line, source};
  expect("{");
  while (!accept("}"))
    parseStatement(block.body);
  return block;
}

void Parser::parseRoutine(bool isEntry) {
  Routine routine{.isEntry = isEntry, .results = parseParameters()};
  routine.name = parseName();
  routine.parameters = parseParameters();
  while (token.starts_with(".")) {
    if (accept(".pragma")) {
      while (!token.empty() && advance() != ";") {
      }
      continue;
    }
    std::vector<uint64_t> &numbers = routine.directives[advance()];
    while (!token.empty() && (llvm::isDigit(token.front()) || accept(",")))
      numbers.push_back(parseInteger());
  }
  source = {};
  if (!accept(";"))
    routine.body = parseBlock();
  module.routines.push_back(std::move(routine));
}

void Parser::parseFile() {
  std::string &path = module.files[parseInteger()];
  // A folder may come first, as a string of its own.
  while (token.starts_with("\"")) {
    StringRef text = advance().drop_front().drop_back();
    if (text.starts_with("/"))
      path.clear();
    if (!path.empty() && !path.ends_with('/'))
      path += '/';
    while (!text.empty()) {
      unsigned code = 0;
      bool isOctal = text.consume_front("\\") && text.size() >= 3 &&
                     !text.take_front(3).getAsInteger(8, code);
      path += isOctal ? static_cast<char>(code) : text.front();
      text = text.drop_front(isOctal ? 3 : 1);
    }
  }
  if (token == ",")
    skipLine();
}

void Parser::parseTopLevel() {
  if (accept(".version")) {
    advance();
  } else if (accept(".target")) {
    module.target = parseName();
    while (accept(","))
      parseName();
  } else if (accept(".address_size")) {
    if (parseInteger() != 64)
      fail("the simulator models only addresses of 64 bits");
  } else if (accept(".file")) {
    parseFile();
  } else if (token == ".section" || token == ".pragma") {
    StringRef end = advance() == ".section" ? "}" : ";";
    while (!token.empty() && advance() != end) {
    }
  } else if (token == ".entry" || token == ".func") {
    parseRoutine(advance() == ".entry");
  } else if (isSpace(token)) {
    for (Variable &variable : parseVariables())
      module.variables[variable.name] = std::move(variable);
  } else if (!accept(".visible") && !accept(".extern") && !accept(".weak") &&
             !accept(".common")) {
    failExpecting("a directive of PTX");
  }
}

Module Parser::run() {
  if (rest.size() > kMaxTextBytes)
    fail(formatv("the simulator reads at most {0} MiB of PTX",
                 kMaxTextBytes >> 20));
  for (advance(); !token.empty();)
    parseTopLevel();
  return std::move(module);
}

Module ptx::parse(StringRef text, StringRef fileName) {
  return Parser(text, fileName).run();
}
