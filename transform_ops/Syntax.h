//===- Syntax.h - How the ops are written -----------------------*- C++ -*-===//

#ifndef HEDDLE_TRANSFORM_OPS_SYNTAX_H
#define HEDDLE_TRANSFORM_OPS_SYNTAX_H

#include "mlir/IR/OpImplementation.h"

namespace heddle {

/// Parses, prints and checks an op of the form
///
///   failures(suppress) %target into %other "text" [N, ...] name = N ...
///   {flags} : TYPES
///
/// ODS's formats cannot take options in any order, nor leave the types out.
class OpSyntax {
public:
  enum class Result : uint8_t { Handle, Param };

  /// `arguments` are the op's, in the order of its definition, with spaces
  /// between. They say which of the parts above it has: `target`; `into`; `key`
  /// or `function` for the text; `X` and `static_X` for the list; and `X_param`
  /// and `X` for a named number. Any other goes in the braces.
  OpSyntax(llvm::StringRef arguments, Result result);

  mlir::ParseResult parse(mlir::OpAsmParser &parser,
                          mlir::OperationState &state) const;
  void print(mlir::OpAsmPrinter &printer, mlir::Operation *op) const;
  /// Refuses an option that the op does not have, which MLIR would keep and
  /// ignore.
  llvm::LogicalResult verify(mlir::Operation *op) const;

private:
  using Operands = llvm::SmallVector<mlir::OpAsmParser::UnresolvedOperand>;

  bool isAtOption(mlir::OpAsmParser &parser) const;
  mlir::ParseResult parseList(mlir::OpAsmParser &parser,
                              mlir::OperationState &state,
                              Operands &params) const;
  mlir::ParseResult parseNumbers(mlir::OpAsmParser &parser,
                                 mlir::OperationState &state,
                                 llvm::MutableArrayRef<Operands> params) const;
  /// What the types are where they are left out.
  mlir::FunctionType getUsualType(mlir::MLIRContext *context, size_t operands,
                                  size_t results) const;
  std::string describeUnknown(llvm::StringRef option) const;

  bool hasFailures = false, hasTarget = false, hasInto = false;
  /// The attributes of the text and of the list; empty if there is none.
  llvm::StringRef text, list;
  llvm::SmallVector<llvm::StringRef> numbers, inBraces;
  Result result;
};

} // namespace heddle

#endif // HEDDLE_TRANSFORM_OPS_SYNTAX_H
