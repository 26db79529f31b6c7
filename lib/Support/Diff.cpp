//===- Diff.cpp - The lines that differ between two texts -----------------===//

#include "Support/Diff.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include "llvm/ADT/StringExtras.h"
#include <vector>

using namespace llvm;

/// A ' ', '-' or '+' for each line of a shortest edit, by Myers' algorithm.
/// Past a bound on its length, everything is replaced.
static std::string findEdits(ArrayRef<StringRef> a, ArrayRef<StringRef> b) {
  constexpr int kMaxEdits = 4000;
  int n = static_cast<int>(a.size()), m = static_cast<int>(b.size());
  // reach[d][i] is how far into `a` d edits get, of which i are deletions.
  std::vector<std::vector<int>> reach;
  auto deletes = [&](int d, int i) {
    return i == d || (i > 0 && reach[d - 1][i - 1] >= reach[d - 1][i]);
  };
  auto getStart = [&](int d, int i) {
    return d == 0          ? 0
           : deletes(d, i) ? reach[d - 1][i - 1] + 1
                           : reach[d - 1][i];
  };
  for (int d = 0; d <= kMaxEdits; ++d) {
    reach.emplace_back(d + 1);
    for (int i = 0; i <= d; ++i) {
      int x = getStart(d, i), y = x + d - 2 * i;
      for (; x < n && y < m && a[x] == b[y]; ++y)
        ++x;
      reach[d][i] = x;
      if (x != n || y != m)
        continue;
      std::string edits;
      for (; d >= 0; --d) {
        edits.append(reach[d][i] - getStart(d, i), ' ');
        if (d)
          edits += deletes(d, i) ? '-' : '+';
        i -= d && edits.back() == '-';
      }
      return {edits.rbegin(), edits.rend()};
    }
  }
  return std::string(n, '-') + std::string(m, '+');
}

static SmallVector<StringRef> splitLines(StringRef text) {
  SmallVector<StringRef> lines;
  text.split(lines, '\n');
  if (lines.back().empty())
    lines.pop_back();
  return lines;
}

static std::string printHunks(StringRef before, StringRef after,
                              StringRef edits) {
  constexpr size_t kContext = 3;
  SmallVector<StringRef> a = splitLines(before), b = splitLines(after);
  std::string text;
  size_t x = 0, y = 0;
  for (size_t first = 0;
       (first = edits.find_first_not_of(' ')) != StringRef::npos;) {
    size_t skipped = first - std::min(first, kContext);
    size_t gap = edits.find(std::string(2 * kContext + 1, ' '), first);
    size_t end = gap == StringRef::npos ? edits.rtrim(' ').size() : gap;
    StringRef hunk = edits.slice(skipped, end + kContext);
    x += skipped;
    y += skipped;
    size_t removed = hunk.size() - hunk.count('+'),
           added = hunk.size() - hunk.count('-');
    text += formatv("@@ -{0},{1} +{2},{3} @@\n", x + bool(removed), removed,
                    y + bool(added), added);
    for (char edit : hunk) {
      text += (Twine(edit) + (edit == '-' ? a[x] : b[y]) + "\n").str();
      x += edit != '+';
      y += edit != '-';
    }
    edits = edits.drop_front(skipped + hunk.size());
  }
  return text;
}

std::string heddle::getDiff(StringRef before, StringRef after) {
  return printHunks(before, after,
                    findEdits(splitLines(before), splitLines(after)));
}

static std::string dropValueNames(StringRef text) {
  std::string kept;
  for (bool isName = false; char letter : text) {
    isName = letter == '%' || (isName && (isAlnum(letter) || letter == '_'));
    if (!isName || letter == '%')
      kept += letter;
  }
  return kept;
}

std::string heddle::getIrDiff(StringRef before, StringRef after) {
  std::string a = dropValueNames(before), b = dropValueNames(after);
  std::string edits = findEdits(splitLines(a), splitLines(b));
  // A change of operands alone must still show.
  return StringRef(edits).trim(' ').empty() ? getDiff(before, after)
                                            : printHunks(before, after, edits);
}
