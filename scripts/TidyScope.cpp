//===- TidyScope.cpp - Keeps clang-tidy out of MLIR's headers -------------===//
//
// A check that asks for a node's parent makes clang read and map all of the
// precompiled header, which takes ten times as long as the checks themselves.
// This plugin runs first, and narrows the tree to the project's declarations.
//
//===----------------------------------------------------------------------===//

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace {
struct Narrower : ASTConsumer {
  void HandleTranslationUnit(ASTContext &context) override {
    std::vector<Decl *> own;
    for (Decl *decl : context.getTranslationUnitDecl()->noload_decls())
      if (SourceLocation place = decl->getLocation();
          place.isValid() &&
          !context.getSourceManager().isInSystemHeader(place))
        own.push_back(decl);
    context.setTraversalScope(own);
  }
};

struct NarrowAction : PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<Narrower>();
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};
} // namespace

// NOLINTBEGIN(bugprone-throwing-static-initialization): clang finds it so.
static FrontendPluginRegistry::Add<NarrowAction>
    registration("heddle-tidy-scope", "Leaves system headers out");
// NOLINTEND(bugprone-throwing-static-initialization)
