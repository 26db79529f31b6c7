//===- Operands.cpp - PTX's registers, variables and operands -------------===//

#include "Simulator/Ptx/Translator.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>

using namespace heddle::sim;
using namespace heddle::sim::ptx;
using llvm::ArrayRef;
using llvm::formatv;
using llvm::StringRef;

static constexpr Slot kZero = KernelBuilder::kZero;

/// The bits of a number, as one of `type`.
static Word getLiteral(const Operand &number, Type type) {
  Element written =
      number.kind == Operand::Kind::Single ? Element::F32 : Element::F64;
  if (number.kind == Operand::Kind::Integer)
    return type.bits == 1 ? (number.value != 0) != number.isNegated
           : type.isFloat() && type.element >= Element::F32 &&
                   type.element <= Element::F64 && type.lanes == 1
               ? narrow(static_cast<double>(static_cast<int64_t>(number.value)),
                        type.element)
               : number.value & llvm::maxUIntN(std::min(type.bits, 64U));
  Element wanted = type.isFloat()    ? type.element
                   : type.bits == 64 ? Element::F64
                   : type.bits == 32 ? Element::F32
                                     : Element::F16;
  return written == wanted ? number.value
                           : narrow(widen(written, number.value), wanted);
}

void Translator::initialize(const Variable &variable, Type type,
                            std::byte *data) {
  size_t bytes = type.bits / 8;
  for (const Operand &value : variable.initial) {
    Word word = 0;
    if (value.kind > Operand::Kind::Double)
      b.fail(variable.name + " has an initial value that is no number");
    if (value.kind != Operand::Kind::Name)
      word = getLiteral(value, type);
    else if (Symbol other = getSymbol(value, Symbol::Kind::Variable);
             other.space == Space::Global)
      word = b.kernel.frame[other.slot] + value.value;
    else
      b.fail("the simulator models only addresses of global memory as initial "
             "values");
    std::memcpy(data, &word, std::min(bytes, sizeof(word)));
    data += bytes;
  }
}

Translator::Symbol Translator::declare(const Variable &variable,
                                       bool isKernelParameter) {
  if (auto found = placed.find(&variable); found != placed.end())
    return found->second;
  std::optional<Type> type = Type::lookup(variable.type);
  if (!type || (type->bits < 8 && variable.space != "reg"))
    b.fail("the simulator does not model a variable of type '." +
           variable.type + "'");
  if (variable.space == "reg" && !isKernelParameter) {
    unsigned words = llvm::divideCeil(type->bits, 64);
    Symbol symbol{Symbol::Kind::Register, b.addRegister(), type->bits / words,
                  static_cast<unsigned>(variable.lanes * words),
                  variable.range.value_or(0)};
    for (uint64_t i = 1; i < llvm::SaturatingMultiply<uint64_t>(
                                 variable.range.value_or(1), symbol.lanes);
         ++i)
      b.addRegister();
    return symbol;
  }

  uint64_t elementBytes = type->bits / 8 * variable.lanes;
  uint64_t bytes = llvm::SaturatingMultiply(elementBytes, variable.elements);
  uint64_t alignment = variable.alignment ? variable.alignment : elementBytes;
  if (bytes > KernelBuilder::kMaxGlobalBytes ||
      variable.initial.size() > bytes / (type->bits / 8))
    b.fail(variable.name +
           " is larger than 1 GiB, or has more initial values than elements");
  Symbol symbol{
      .kind = Symbol::Kind::Variable, .space = Space::Constant, .bytes = bytes};
  if (isKernelParameter) {
    symbol.slot = b.addParameter(bytes, alignment);
  } else if (variable.space == "local" || variable.space == "param") {
    symbol.space = Space::Local;
    symbol.slot = b.addLocal(bytes, alignment);
  } else if (variable.space == "shared") {
    symbol.space = Space::Shared;
    symbol.slot = b.addShared(bytes, alignment);
    placed.emplace(&variable, symbol);
  } else if (variable.space == "const") {
    symbol.slot =
        b.addConstants(std::vector<std::byte>(std::min(
                           bytes, KernelBuilder::kMaxConstantBytes + 1)),
                       alignment);
    placed.emplace(&variable, symbol);
    std::vector<std::byte> data(bytes);
    initialize(variable, *type, data.data());
    llvm::copy(data, b.kernel.constants.data() +
                         (b.kernel.frame[symbol.slot] - kFirstAddress));
  } else {
    GlobalVariable &global = globals[&variable];
    if (!global.data)
      global = makeGlobalVariable(bytes, /*isWritten=*/true);
    symbol.space = Space::Global;
    symbol.slot = b.addGlobal(global);
    placed.emplace(&variable, symbol);
    // Each kernel does this, to reach the variables that this one points to.
    initialize(variable, *type, global.data.get());
  }
  return symbol;
}

void Translator::bind(const Variable &variable, Symbol symbol) {
  std::string key = (variable.name + (variable.range ? "<" : "")).str();
  if (!calls.back().scopes.back().try_emplace(key, symbol).second)
    b.fail(variable.name + " is declared twice");
}

std::optional<Translator::Symbol> Translator::lookup(StringRef wanted) {
  StringRef prefix = wanted.rtrim("0123456789");
  uint64_t number = 0;
  std::string range = wanted.drop_front(prefix.size()).getAsInteger(10, number)
                          ? ""
                          : (prefix + "<").str();
  for (const llvm::StringMap<Symbol> &scope :
       llvm::reverse(calls.back().scopes)) {
    if (auto found = scope.find(wanted); found != scope.end())
      return found->second;
    if (auto found = scope.find(range);
        found != scope.end() && number < found->second.range) {
      Symbol one = found->second;
      one.slot += number * one.lanes;
      return one;
    }
  }
  if (auto found = module.variables.find(wanted);
      found != module.variables.end() && found->second.space != "reg" &&
      found->second.space != "local" && found->second.space != "param")
    return declare(found->second);
  auto [whole, part] = wanted.rsplit('.');
  size_t lane =
      part.size() == 1 ? StringRef("xyzw").find(part) : StringRef::npos;
  std::optional<Symbol> vector =
      lane < 4 && !whole.contains('.') ? lookup(whole) : std::nullopt;
  if (!vector || vector->kind != Symbol::Kind::Register ||
      lane >= vector->lanes)
    return std::nullopt;
  return Symbol{Symbol::Kind::Register, static_cast<Slot>(vector->slot + lane),
                vector->bits};
}

Translator::Symbol Translator::getSymbol(const Operand &operand,
                                         Symbol::Kind kind) {
  static constexpr std::array kNames = {"register", "variable", "label",
                                        "list of labels"};
  std::optional<Symbol> symbol =
      operand.kind == Operand::Kind::Name ? lookup(operand.name) : std::nullopt;
  if (!symbol || symbol->kind != kind)
    fail(formatv("needs a {0}{1}", kNames[static_cast<size_t>(kind)],
                 operand.name.empty()
                     ? ""
                     : (", and " + operand.name + " is none").str()));
  return *symbol;
}

std::optional<Space> Translator::findSpace(const Operand &operand) {
  std::optional<Symbol> symbol =
      operand.kind == Operand::Kind::Name ? lookup(operand.name) : std::nullopt;
  return symbol && symbol->kind == Symbol::Kind::Variable
             ? std::optional(symbol->space)
             : std::nullopt;
}

std::optional<Slot> Translator::readSpecial(StringRef special) {
  using enum Special;
  static const llvm::StringMap<Special> kSpecials = {
      {"%tid", ThreadId},
      {"%ntid", BlockSize},
      {"%ctaid", BlockId},
      {"%nctaid", GridSize},
      {"%laneid", LaneId},
      {"%warpid", WarpId},
      {"WARP_SZ", WarpSize},
      {"%clusterid", ClusterId},
      {"%nclusterid", ClusterCount},
      {"%cluster_ctaid", BlockInCluster},
      {"%cluster_nctaid", ClusterSize},
      {"%cluster_ctarank", RankInCluster},
      {"%cluster_nctarank", BlocksPerCluster},
      {"%dynamic_smem_size", DynamicSharedBytes},
      {"%clock", Clock},
      {"%clock64", Clock},
      {"%globaltimer", Clock},
      {"%globaltimer_lo", Clock}};
  auto [whole, part] = special.split('.');
  size_t dim = part.empty()       ? 0
               : part.size() == 1 ? StringRef("xyz").find(part)
                                  : StringRef::npos;
  if (auto found = kSpecials.find(whole); found != kSpecials.end() && dim < 3)
    return b.readSpecial(found->second, dim);
  static const llvm::StringMap<Function> kMasks = {
      {"%lanemask_eq", [](const Inputs &x) { return Word{1} << x.a; }},
      {"%lanemask_lt", [](const Inputs &x) { return (Word{1} << x.a) - 1; }},
      {"%lanemask_le", [](const Inputs &x) { return (Word{2} << x.a) - 1; }},
      {"%lanemask_ge", [](const Inputs &x) { return ~Word{0} << x.a; }},
      {"%lanemask_gt", [](const Inputs &x) { return ~Word{1} << x.a; }}};
  if (Function mask = kMasks.lookup(special))
    return b.compute(mask, 32, b.readSpecial(LaneId));
  return std::nullopt;
}

const Operand &Translator::next() {
  if (!hasOperand())
    fail("has too few operands");
  return operands.consume_front();
}

ArrayRef<Operand> Translator::getParts(const Operand &operand) {
  return operand.kind == Operand::Kind::List ? ArrayRef(operand.parts)
                                             : ArrayRef(operand);
}

Slot Translator::read(const Operand &operand, Type type) {
  if (operand.kind == Operand::Kind::List && operand.parts.size() == 1)
    return read(operand.parts.front(), type);
  if (operand.kind > Operand::Kind::Double)
    fail("has brackets where it needs a register or a number");
  if (operand.kind != Operand::Kind::Name)
    return b.getConstant(getLiteral(operand, type));
  std::optional<Symbol> symbol = lookup(operand.name);
  std::optional<Slot> value = symbol ? symbol->slot : readSpecial(operand.name);
  if (!value &&
      llvm::is_contained(llvm::map_range(module.routines,
                                         [](const Routine &routine) {
                                           return StringRef(routine.name);
                                         }),
                         operand.name))
    fail("takes the address of " + operand.name +
         "; the simulator does not model pointers to functions, which a call "
         "with the wrong types also needs");
  if (!value ||
      (symbol && (symbol->kind > Symbol::Kind::Variable || symbol->lanes > 1)))
    fail("reads " + operand.name +
         ", which is no register that the simulator knows");
  if (operand.value)
    value = b.compute(fn::add, type.bits, *value, b.getConstant(operand.value));
  if (symbol && symbol->bits > type.bits)
    value = b.extract(*value, 0, type.bits);
  return operand.isNegated ? b.compute(fn::bitXor, 1, *value, b.getConstant(1))
                           : *value;
}

llvm::SmallVector<Translator::Symbol>
Translator::getRegisterSymbols(const Operand &operand) {
  llvm::SmallVector<Symbol> registers;
  for (const Operand &part : getParts(operand)) {
    Symbol symbol = part.name == "_"
                        ? Symbol{Symbol::Kind::Register, b.addRegister(), 0}
                        : getSymbol(part, Symbol::Kind::Register);
    for (unsigned lane = 0; lane < symbol.lanes; ++lane)
      registers.push_back({symbol.kind, symbol.slot + lane, symbol.bits});
  }
  return registers;
}

bool Translator::isPredicate(const Operand &operand) {
  std::optional<Symbol> symbol =
      operand.kind == Operand::Kind::Name ? lookup(operand.name) : std::nullopt;
  return symbol && symbol->bits == 1;
}

size_t Translator::countRegisters(const Operand &operand) {
  std::optional<Symbol> symbol =
      operand.kind == Operand::Kind::Name ? lookup(operand.name) : std::nullopt;
  return symbol ? symbol->lanes : getParts(operand).size();
}

Translator::Slots Translator::getRegisters(const Operand &operand,
                                           unsigned bits, size_t count) {
  Slots slots;
  for (const Symbol &symbol : getRegisterSymbols(operand)) {
    if (symbol.bits && symbol.bits < bits)
      fail(formatv("needs a register of {0} bits, and has one of {1}", bits,
                   symbol.bits));
    slots.push_back(symbol.slot);
  }
  if (slots.size() != count)
    fail(formatv("needs {0} registers for an operand, and has {1}", count,
                 slots.size()));
  return slots;
}

Translator::Slots Translator::readAll(const Operand &operand, Type type,
                                      size_t count) {
  if (operand.kind == Operand::Kind::Name && count > 1)
    return getRegisters(operand, type.bits, count);
  if (getParts(operand).size() != count)
    fail(formatv("needs {0} registers for an operand, and has {1}", count,
                 getParts(operand).size()));
  Slots slots;
  for (const Operand &part : getParts(operand))
    slots.push_back(read(part, type));
  return slots;
}

uint64_t Translator::readNumber(uint64_t most) {
  const Operand &operand = next();
  if (operand.kind != Operand::Kind::Integer || operand.value > most)
    fail(formatv("needs a number up to {0}", most));
  return operand.value;
}

void Translator::extendLoaded(const Operand &operand, Type type) {
  for (const Symbol &symbol : getRegisterSymbols(operand))
    if (type.kind == Type::Kind::Signed && symbol.bits > type.bits)
      b.take(symbol.slot,
             b.compute(fn::convert, type.getMode(), symbol.bits, symbol.slot));
}

void Translator::write(const Operand &operand, Slot value, Type type) {
  Slot to = getRegisters(operand, type.bits, 1).front();
  if (b.kernel.code.size() > firstOp)
    b.take(to, value);
  else
    b.move(to, value);
  // What the next write is given must not be taken for this one's result.
  firstOp = b.kernel.code.size();
  if (type.kind == Type::Kind::Signed)
    extendLoaded(operand, type);
}

Translator::Address Translator::readAddress(const Operand &operand,
                                            Space space) {
  if (operand.kind != Operand::Kind::Address || operand.parts.empty())
    fail("needs an address in square brackets");
  Operand base = operand.parts.front();
  Slot offset = base.kind == Operand::Kind::Name
                    ? b.getConstant(std::exchange(base.value, 0))
                    : kZero;
  return {read(base, Type::getBits(64)), offset,
          findSpace(base).value_or(space)};
}

Slot Translator::readGeneric(const Operand &operand, Space space) {
  auto [base, offset, found] = readAddress(operand, space);
  Word window = getWindow(found);
  if (offset != kZero || window)
    base = b.compute(fn::add, window ? 32 : 64, base, offset);
  return window ? b.compute(fn::add, 64, base, b.getConstant(window)) : base;
}

Slot Translator::mapLanes(Type type, unsigned resultBits, ArrayRef<Slot> inputs,
                          llvm::function_ref<Slot(Slot, Slot, Slot)> compute) {
  Slots results;
  for (unsigned lane = 0, bits = type.getLaneBits(); lane < type.lanes;
       ++lane) {
    std::array<Slot, 3> own{};
    for (auto [part, whole] : llvm::zip(own, inputs))
      part = type.lanes == 1 ? whole : b.extract(whole, lane * bits, bits);
    results.push_back(compute(own[0], own[1], own[2]));
  }
  return b.pack(results, resultBits);
}

void Translator::apply(Function function, Type type, Mode mode,
                       unsigned count) {
  const Operand &result = next();
  Slots inputs(count);
  std::ranges::generate(inputs, [&] { return read(type); });
  write(result,
        mapLanes(type, type.getLaneBits(), inputs,
                 [&](Slot x, Slot y, Slot z) {
                   return b.compute(function, mode, type.getLaneBits(), x, y,
                                    z);
                 }),
        type.bits);
}
