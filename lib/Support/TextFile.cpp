//===- TextFile.cpp - Files as people save them ---------------------------===//

#include "Support/TextFile.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;
using namespace heddle;

Expected<std::string> heddle::readBytes(StringRef path, size_t maxBytes) {
  auto fail = [&](const Twine &why) {
    return createStringError("cannot read " + path + ": " + why);
  };
  Expected<sys::fs::file_t> file = path == "-"
                                       ? sys::fs::getStdinHandle()
                                       : sys::fs::openNativeFileForRead(path);
  if (!file)
    return fail(toString(file.takeError()));
  scope_exit closeFile([&] {
    if (path != "-")
      std::ignore = sys::fs::closeFile(*file);
  });
  sys::fs::file_status status;
  bool isTooLong =
      !sys::fs::status(*file, status) && status.getSize() > maxBytes;
  std::string bytes;
  for (std::vector<char> piece(1 << 16); !isTooLong;
       isTooLong = bytes.size() > maxBytes) {
    Expected<size_t> count = sys::fs::readNativeFile(*file, piece);
    if (!count)
      return fail(toString(count.takeError()));
    if (!*count)
      return bytes;
    bytes.append(piece.data(), *count);
  }
  return fail(formatv("it is over the limit of {0} MiB", maxBytes >> 20));
}

/// `before` is all of the text up to the place.
static Error failAt(StringRef name, StringRef before, const Twine &message) {
  return createStringError(
      formatv("{0}:{1}:{2}: {3}", name, before.count('\n') + 1,
              before.size() - before.rfind('\n'), message.str()));
}

/// The length of the string or comment that `rest` starts with; 0 if none. In
/// YAML, a quote opens one only at the start of a value.
static size_t measureOpaque(StringRef rest, StringRef before, Syntax syntax) {
  if (syntax == Syntax::Plain)
    return 0;
  bool isYaml = syntax == Syntax::Yaml;
  if (isYaml ? rest.front() == '#' && (before.empty() || isSpace(before.back()))
             : rest.starts_with("//"))
    return std::min(rest.find('\n'), rest.size());
  char quote = rest.front();
  if (quote != '"' && (!isYaml || quote != '\''))
    return 0;
  if (StringRef last = before.rtrim(' ');
      isYaml && !last.empty() && !StringRef(":[{,-\n").contains(last.back()))
    return 0;
  size_t end = 1;
  while (end < rest.size() && rest[end] != quote && rest[end] != '\n')
    end += quote == '"' && rest[end] == '\\' ? 2 : 1;
  return std::min(end + 1, rest.size());
}

Expected<std::string> heddle::cleanText(StringRef bytes, Syntax syntax,
                                        StringRef name) {
  std::string decoded;
  if (ArrayRef<char> all(bytes.data(), bytes.size());
      hasUTF16ByteOrderMark(all)) {
    if (bytes.size() % 2 || !convertUTF16ToUTF8String(all, decoded))
      return createStringError(name +
                               ": this UTF-16 text is cut short or damaged");
    bytes = decoded;
  }
  if (size_t zero = bytes.find('\0'); zero != StringRef::npos)
    return failAt(name, bytes.take_front(zero),
                  "a zero byte; if this is UTF-16, save it with a byte order "
                  "mark, or as UTF-8");
  std::string lines;
  for (auto [index, byte] : enumerate(bytes))
    if (byte != '\r' || !bytes.drop_front(index + 1).starts_with("\n"))
      lines += byte == '\r' ? '\n' : byte;

  constexpr std::array<StringRef, 3> kInvisible = {"\uFEFF", "\u200B",
                                                   "\u2060"};
  constexpr std::array<StringRef, 4> kSpaces = {"\u00A0", "\u202F", "\u2007",
                                                "\u2009"};
  constexpr std::array<StringRef, 5> kQuotes = {"\u201C", "\u201D", "\u201E",
                                                "\u2018", "\u2019"};
  std::string text;
  for (StringRef rest = lines; !rest.empty();) {
    size_t length = measureOpaque(rest, text, syntax);
    if (!length && !isASCII(rest.front())) {
      auto take = [&](StringRef mark) { return rest.consume_front(mark); };
      if (any_of(kInvisible, take))
        continue;
      if (any_of(kSpaces, take)) {
        text += ' ';
        continue;
      }
      StringRef last = StringRef(text).rtrim(' ');
      bool opens = syntax == Syntax::Mlir || last.empty() ||
                   StringRef(":[{,-\n").contains(last.back());
      if (opens && syntax != Syntax::Plain && any_of(kQuotes, take))
        return failAt(
            name, text,
            "a curly quote (\u201C \u201D \u2018 \u2019), as a word processor "
            "or a web page makes; type a straight one (\") instead");
      if (isLegalUTF8Sequence(rest.bytes_begin(), rest.bytes_end()))
        length = getNumBytesForUTF8(rest.front());
      else if (syntax == Syntax::Mlir)
        return failAt(name, text,
                      "this byte is not UTF-8; save the file as UTF-8");
    }
    length = std::max<size_t>(length, 1);
    text += rest.take_front(length);
    rest = rest.drop_front(length);
  }
  return text;
}

Error heddle::checkNesting(StringRef text, StringRef name) {
  // What each alias comes to with the others written out.
  constexpr size_t kMaxTokens = 1 << 26, kMaxAliasDepth = 16 * kMaxNesting;
  constexpr size_t kMaxOperators = 4096;
  struct Size {
    size_t tokens = 0, depth = 0;
  };
  StringMap<Size> aliases;
  Size *defining = nullptr;
  size_t depth = 0, angles = 0, operators = 0;
  char lastToken = 0;
  for (StringRef rest = text; !rest.empty();) {
    StringRef before = text.drop_back(rest.size());
    char first = rest.front();
    size_t length =
        std::max<size_t>(measureOpaque(rest, before, Syntax::Mlir), 1);
    // A comparison or an arrow is no bracket.
    angles += first == '<' && !rest.starts_with("<=");
    angles -= angles && first == '>' && !before.ends_with("-");
    depth += StringRef("([{").contains(first);
    depth -= depth && StringRef(")]}").contains(first);
    if (depth + angles > kMaxNesting)
      return failAt(name, before,
                    formatv("brackets nest more than {0} deep", kMaxNesting));
    // An affine expression is as deep as it is long.
    operators = StringRef(",=@%").contains(first)
                    ? 0
                    : operators + StringRef("+-*").contains(first);
    if (operators > kMaxOperators)
      return failAt(
          name, before,
          formatv("this expression has over {0} operators", kMaxOperators));
    if (first == '\n' && depth + angles == 0 && lastToken != '=')
      defining = nullptr;
    if (!isSpace(first) && !rest.starts_with("//"))
      lastToken = first;
    if (first == '#' || first == '!') {
      length += rest.drop_front()
                    .take_while([](char c) {
                      return isAlnum(c) || StringRef("_$-").contains(c);
                    })
                    .size();
      StringRef alias = rest.take_front(length);
      if (depth + angles == 0 &&
          rest.drop_front(length).ltrim().starts_with("=")) {
        defining = &aliases[alias];
      } else if (defining) {
        Size used = aliases.lookup(alias);
        *defining = {defining->tokens + used.tokens,
                     std::max(defining->depth, used.depth + 1)};
      }
    }
    if (defining &&
        (++defining->tokens > kMaxTokens || defining->depth > kMaxAliasDepth))
      return failAt(name, before,
                    "this alias is too large, or nests too deep, once the "
                    "aliases in it are written out");
    rest = rest.drop_front(length);
  }
  return Error::success();
}

std::string heddle::suggest(StringRef word, ArrayRef<StringRef> known) {
  StringRef nearest;
  unsigned least = word.size() / 3 + 2;
  for (StringRef other : known) {
    if (unsigned distance = word.edit_distance(other, true, least);
        distance < least) {
      least = distance;
      nearest = other;
    }
  }
  return nearest.empty() ? "" : ("; did you mean '" + nearest + "'?").str();
}

std::string heddle::toUtf8(StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}
