//===- Printing.cpp - What a kernel prints --------------------------------===//

#include "Simulator/Machine/Cluster.h"
#include "Simulator/Machine/Elements.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

#include <cstdio>

using namespace heddle::sim;

/// Formats one conversion, whose argument is the next in `arguments`, aligned
/// to its size. The format is the user's, so only known forms reach snprintf.
static std::optional<std::string>
convert(llvm::ArrayRef<llvm::StringRef> parts,
        std::span<const std::byte> arguments, size_t &offset,
        llvm::function_ref<std::string(uint64_t)> readText) {
  llvm::StringRef layout = parts[1], size = parts[3];
  char kind = parts[4].front();
  bool isFloat = llvm::StringRef("aAeEfFgG").contains(kind);
  size_t bytes =
      isFloat || kind == 'p' || kind == 's' || size.contains('l') || size == "z"
          ? 8
          : 4;
  offset = llvm::alignTo(offset, bytes) + bytes;
  if (offset > arguments.size())
    return std::nullopt;
  const std::byte *argument = &arguments[offset - bytes];
  auto format = [&](const llvm::Twine &conversion, auto value) {
    std::string specifier = ("%" + layout + conversion).str();
    std::string text(std::snprintf(nullptr, 0, specifier.c_str(), value), '\0');
    std::snprintf(text.data(), text.size() + 1, specifier.c_str(), value);
    return text;
  };
  if (isFloat)
    return format(llvm::Twine(kind), loadAs<double>(argument));
  if (kind == 's')
    return format("s", readText(loadAs<uint64_t>(argument)).c_str());
  if (kind == 'p')
    return format("#llx", loadAs<long long>(argument));
  return bytes == 8 && kind != 'c'
             ? format("ll" + llvm::Twine(kind), loadAs<long long>(argument))
             : format((kind == 'c' ? "" : size) + llvm::Twine(kind),
                      loadAs<int>(argument));
}

std::string Cluster::readText(uint64_t address) {
  std::span<std::byte> bytes = peek(address);
  return llvm::StringRef(reinterpret_cast<const char *>(bytes.data()),
                         bytes.size())
      .split('\0')
      .first.str();
}

void Cluster::print(uint32_t site, Words words) {
  static const llvm::Regex conversion(
      "^%([-+ "
      "#0]*[0-9]{0,3}(\\.[0-9]{0,3})?)(hh|h|ll|l|z)?([diouxXcspaAeEfFgG])");
  std::string format = readText(words[0]), text;
  size_t offset = 0;
  for (llvm::StringRef rest = format; !rest.empty();) {
    llvm::SmallVector<llvm::StringRef> parts;
    if (rest.front() != '%' || rest.starts_with("%%")) {
      text += rest.front();
      rest = rest.drop_front(rest.front() == '%' ? 2 : 1);
      continue;
    }
    std::optional<std::string> converted;
    if (conversion.match(rest, &parts))
      converted = convert(parts, peek(words[1]), offset,
                          [&](uint64_t address) { return readText(address); });
    if (!converted) {
      reportIllegal(site, "prints with a conversion that has no argument, or "
                          "is not known");
      break;
    }
    text += *converted;
    rest = rest.drop_front(parts.front().size());
  }
  if (!kernel.isMuted)
    std::fwrite(text.data(), 1, text.size(), stdout);
  yield();
}

void Cluster::failAssertion(uint32_t site, Words words) {
  std::string place = kernel.location, message = kernel.sites[site].message;
  if (words[0]) {
    message = readText(words[0]);
    place = llvm::formatv("{0}:{1}: {2}", readText(words[1]), words[2],
                          readText(words[3]));
  }
  // The driver's own words, for the first warp of a launch.
  if (!kernel.isMuted && index == 0 && running < kWarpLanes) {
    Dim3 thread = delinearize(running, launch.block);
    llvm::errs() << llvm::formatv(
        "{0}: block: [0,0,0], thread: [{1},{2},{3}] Assertion `{4}` failed.\n",
        place, thread[0], thread[1], thread[2], message);
  }
  report(HazardKind::FailedAssertion, site, running,
         [&] { return "fails the assertion: " + message; });
  hasFailed = true;
  exitThread();
}
