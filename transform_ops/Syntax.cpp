//===- Syntax.cpp - How the ops are written -------------------------------===//

#include "transform_ops/Syntax.h"

#include "Support/TextFile.h"
#include "mlir/Dialect/Transform/IR/TransformAttrs.h"
#include "mlir/Dialect/Transform/IR/TransformTypes.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;
using namespace heddle;
using transform::FailurePropagationMode;
using transform::FailurePropagationModeAttr;

static constexpr StringLiteral kFailures = "failure_propagation_mode";
static constexpr StringLiteral kSegments = "operandSegmentSizes";

OpSyntax::OpSyntax(StringRef arguments, Result result) : result(result) {
  auto names = llvm::to_vector(llvm::split(arguments, ' '));
  for (size_t i = 0; i < names.size(); ++i) {
    StringRef name = names[i], next = i + 1 < names.size() ? names[i + 1] : "";
    if (name == kFailures)
      hasFailures = true;
    else if (name == "target")
      hasTarget = true;
    else if (name == "into")
      hasInto = true;
    else if (name == "key" || name == "function")
      text = name;
    else if (next.starts_with("static_"))
      list = names[++i];
    else if (name.ends_with("_param"))
      numbers.push_back(names[++i]);
    else
      inBraces.push_back(name);
  }
}

std::string OpSyntax::describeUnknown(StringRef option) const {
  auto all = llvm::to_vector(llvm::concat<const StringRef>(numbers, inBraces));
  return ("has no option '" + option + "'; it has " +
          (all.empty() ? "none" : llvm::join(all, ", ")) + suggest(option, all))
      .str();
}

FunctionType OpSyntax::getUsualType(MLIRContext *context, size_t operands,
                                    size_t results) const {
  Type handle = transform::AnyOpType::get(context),
       param = transform::AnyParamType::get(context);
  SmallVector<Type> inputs(operands, param);
  std::fill_n(inputs.begin(), hasTarget + hasInto, handle);
  return FunctionType::get(
      context, inputs,
      SmallVector<Type>(results, result == Result::Param ? param : handle));
}

static ParseResult parseFailures(OpAsmParser &parser, OperationState &state) {
  if (parser.parseOptionalKeyword("failures"))
    return success();
  StringRef word;
  if (parser.parseLParen() || parser.parseKeyword(&word) ||
      parser.parseRParen())
    return failure();
  std::optional<FailurePropagationMode> mode =
      transform::symbolizeFailurePropagationMode(word);
  if (!mode)
    return parser.emitError(parser.getNameLoc(),
                            "takes failures(propagate) or failures(suppress)");
  state.addAttribute(
      kFailures, FailurePropagationModeAttr::get(parser.getContext(), *mode));
  return success();
}

/// The source from the next token on. Without its types an op has no last
/// token, so only looking ahead tells its options from the op after it.
static const char *peek(OpAsmParser &parser) {
  return parser.getCurrentLocation().getPointer();
}

bool OpSyntax::isAtOption(OpAsmParser &parser) const {
  const char *start = peek(parser), *end = start;
  while (llvm::isAlnum(*end) || *end == '_' || *end == '.')
    ++end;
  StringRef word(start, end - start);
  while (llvm::isSpace(*end))
    ++end;
  return (!word.empty() && *end == '=') || llvm::is_contained(numbers, word) ||
         llvm::is_contained(inBraces, word);
}

ParseResult OpSyntax::parseList(OpAsmParser &parser, OperationState &state,
                                Operands &params) const {
  SMLoc start = parser.getCurrentLocation();
  DenseI64ArrayAttr constants = parser.getBuilder().getDenseI64ArrayAttr({});
  if (*peek(parser) == '[' && parseDynamicIndexList(parser, params, constants))
    return failure();
  // That number stands for a param.
  if (llvm::count(constants.asArrayRef(), ShapedType::kDynamic) !=
      std::ssize(params))
    return parser.emitError(start, "a number here must be above -2^63");
  state.addAttribute(list, constants);
  return success();
}

ParseResult OpSyntax::parseNumbers(OpAsmParser &parser, OperationState &state,
                                   MutableArrayRef<Operands> params) const {
  while (isAtOption(parser)) {
    SMLoc start = parser.getCurrentLocation();
    StringRef name;
    if (parser.parseKeyword(&name))
      return failure();
    const StringRef *known = llvm::find(numbers, name);
    if (llvm::is_contained(inBraces, name))
      return parser.emitError(start, "takes " + name + " only in braces");
    if (known == numbers.end())
      return parser.emitError(start, describeUnknown(name));
    if (parser.parseEqual())
      return failure();
    Operands &param = params[known - numbers.begin()];
    if (!param.empty() || state.attributes.get(name))
      return parser.emitError(start, "is given " + name + " twice");
    // As an integer of one bit, `true` would be -1.
    int64_t value = succeeded(parser.parseOptionalKeyword("true"));
    if (!value &&
        (*peek(parser) == '%' ? parser.parseOperand(param.emplace_back())
                              : parser.parseInteger(value)))
      return failure();
    if (param.empty())
      state.addAttribute(name, parser.getBuilder().getI64IntegerAttr(value));
  }
  return success();
}

ParseResult OpSyntax::parse(OpAsmParser &parser, OperationState &state) const {
  // One for each of the op's groups of operands.
  SmallVector<Operands> groups;
  if (hasFailures && parseFailures(parser, state))
    return failure();
  if (hasTarget && parser.parseOperand(groups.emplace_back().emplace_back()))
    return failure();
  if (hasInto && (parser.parseKeyword("into") ||
                  parser.parseOperand(groups.emplace_back().emplace_back())))
    return failure();
  if (std::string given; !text.empty()) {
    if (parser.parseString(&given))
      return failure();
    state.addAttribute(text, parser.getBuilder().getStringAttr(given));
  }
  if (!list.empty() && parseList(parser, state, groups.emplace_back()))
    return failure();
  groups.resize(groups.size() + numbers.size());
  MutableArrayRef<Operands> params =
      MutableArrayRef(groups).take_back(numbers.size());
  if (parseNumbers(parser, state, params))
    return failure();

  SMLoc braces = parser.getCurrentLocation();
  NamedAttrList more;
  if (parser.parseOptionalAttrDict(more))
    return failure();
  for (NamedAttribute option : more) {
    StringRef name = option.getName();
    const StringRef *number = llvm::find(numbers, name);
    if (state.attributes.get(name) || name == kSegments ||
        (number != numbers.end() && !params[number - numbers.begin()].empty()))
      return parser.emitError(braces, "is given " + name + " twice");
  }
  state.addAttributes(more.getAttrs());
  // Creating the op would drop an option of the wrong type.
  if (failed(state.name.verifyInherentAttrs(
          state.attributes, [&] { return parser.emitError(braces); })))
    return failure();
  if (isAtOption(parser) || *peek(parser) == '[' || *peek(parser) == ',')
    return parser.emitError(parser.getCurrentLocation(),
                            "takes any list, then named numbers, and then "
                            "braces, with no commas between");

  Operands operands;
  SmallVector<int32_t> sizes;
  for (const Operands &group : groups) {
    operands.append(group);
    sizes.push_back(static_cast<int32_t>(group.size()));
  }
  if (state.name.hasTrait<OpTrait::AttrSizedOperandSegments>())
    state.addAttribute(kSegments,
                       parser.getBuilder().getDenseI32ArrayAttr(sizes));
  FunctionType type = getUsualType(
      parser.getContext(), operands.size(),
      state.name.hasTrait<OpTrait::OneResult>() ? 1 : parser.getNumResults());
  if (succeeded(parser.parseOptionalColon()) && parser.parseType(type))
    return failure();
  state.addTypes(type.getResults());
  return parser.resolveOperands(operands, type.getInputs(), parser.getNameLoc(),
                                state.operands);
}

void OpSyntax::print(OpAsmPrinter &printer, Operation *op) const {
  if (auto mode = op->getAttrOfType<FailurePropagationModeAttr>(kFailures);
      mode && mode.getValue() == FailurePropagationMode::Suppress)
    printer << " failures(suppress)";
  OperandRange rest = op->getOperands();
  auto take = [&](size_t count) {
    return std::exchange(rest, rest.drop_front(count)).take_front(count);
  };
  if (hasTarget)
    printer << " " << take(1);
  if (hasInto)
    printer << " into " << take(1);
  if (!text.empty())
    printer << " " << op->getAttr(text);
  if (auto constants =
          list.empty() ? nullptr : op->getAttrOfType<DenseI64ArrayAttr>(list);
      constants && !constants.empty()) {
    printer << " ";
    printDynamicIndexList(
        printer, op,
        take(llvm::count(constants.asArrayRef(), ShapedType::kDynamic)),
        constants);
  }
  auto segments = op->getAttrOfType<DenseI32ArrayAttr>(kSegments);
  for (auto [index, name] : llvm::enumerate(numbers)) {
    if (segments ? segments.asArrayRef().take_back(numbers.size())[index] > 0
                 : !rest.empty())
      printer << " " << name << " = " << take(1);
    else if (auto constant = op->getAttrOfType<IntegerAttr>(name))
      printer << " " << name << " = " << constant.getInt();
  }
  SmallVector<StringRef> shown = {kFailures, kSegments, text, list};
  shown.append(numbers);
  printer.printOptionalAttrDict(op->getAttrs(), shown);
  auto type = FunctionType::get(op->getContext(), op->getOperandTypes(),
                                op->getResultTypes());
  if (type !=
      getUsualType(op->getContext(), op->getNumOperands(), op->getNumResults()))
    printer << " : " << type;
}

LogicalResult OpSyntax::verify(Operation *op) const {
  // Another dialect's attribute, which has a dot, is not ours to judge.
  for (NamedAttribute option : op->getDiscardableAttrs())
    if (StringRef name = option.getName();
        !name.contains('.') || name.starts_with("heddle."))
      return op->emitOpError(describeUnknown(option.getName()));
  if (auto constants =
          list.empty() ? nullptr : op->getAttrOfType<DenseI64ArrayAttr>(list)) {
    auto segments = op->getAttrOfType<DenseI32ArrayAttr>(kSegments);
    int64_t params =
        segments ? segments[hasTarget]
                 : static_cast<int64_t>(op->getNumOperands()) - hasTarget;
    if (llvm::count(constants.asArrayRef(), ShapedType::kDynamic) != params)
      return op->emitOpError("has other params than its list has places for");
  }
  return success();
}
