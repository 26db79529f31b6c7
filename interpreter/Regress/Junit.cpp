//===- Junit.cpp - A suite's results as JUnit XML -------------------------===//

#include "interpreter/Regress/Junit.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

/// What XML cannot hold at all becomes U+FFFD. An attribute would turn a line
/// break or a tab into a space.
static std::string escape(StringRef text, bool isAttribute = true) {
  std::string valid = json::isUTF8(text) ? text.str() : json::fixUTF8(text),
              escaped;
  for (StringRef rest = valid; !rest.empty();) {
    if (rest.consume_front("\xEF\xBF\xBE") ||
        rest.consume_front("\xEF\xBF\xBF")) {
      escaped += "\uFFFD";
      continue;
    }
    char byte = rest.front();
    rest = rest.drop_front();
    bool isBreak = byte == '\n' || byte == '\t';
    if (StringRef("<>&\"\r").contains(byte) || (isBreak && isAttribute))
      escaped += formatv("&#{0};", static_cast<int>(byte));
    else if (static_cast<unsigned char>(byte) < ' ' && !isBreak)
      escaped += "\uFFFD";
    else
      escaped += byte;
  }
  return escaped;
}

void heddle::regress::writeJunit(raw_ostream &os, StringRef suite,
                                 ArrayRef<CaseResult> outcomes) {
  auto failures = count_if(outcomes, [](const CaseResult &outcome) {
    return !outcome.failure.empty();
  });
  std::string counts = formatv(R"(tests="{0}" failures="{1}" errors="0")",
                               outcomes.size(), failures);
  os << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites " << counts
     << ">\n"
     << "  <testsuite name=\"" << escape(suite) << "\" " << counts << ">\n";
  for (const CaseResult &outcome : outcomes) {
    os << "    <testcase classname=\"" << escape(suite) << "\" name=\""
       << escape(outcome.name);
    if (outcome.failure.empty())
      os << "\"/>\n";
    else
      os << "\">\n      <failure message=\"" << escape(outcome.failure) << "\">"
         << escape(outcome.log, /*isAttribute=*/false)
         << "</failure>\n    </testcase>\n";
  }
  os << "  </testsuite>\n</testsuites>\n";
}
