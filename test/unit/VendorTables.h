//===- VendorTables.h - Reading the vendors' layout tables ------*- C++ -*-===//

#ifndef HEDDLE_TEST_UNIT_VENDORTABLES_H
#define HEDDLE_TEST_UNIT_VENDORTABLES_H

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <gtest/gtest.h>

#include <map>

namespace heddle::test {

/// One row of a table: the operand, if the table has that column, and numbers.
struct TableRow {
  char operand = 0;
  std::vector<int> numbers;
};

/// One row of a table, by its columns' names.
using NamedRow = std::map<std::string, std::string>;

/// A test that reads the folder named by HEDDLE_LAYOUT_TABLES, or is skipped.
class VendorTableTest : public ::testing::Test {
protected:
  void SetUp() override {
    if (!std::getenv("HEDDLE_LAYOUT_TABLES"))
      GTEST_SKIP() << "HEDDLE_LAYOUT_TABLES is not set";
  }

  /// The first line holds the columns' names.
  static std::vector<std::vector<std::string>>
  readCells(const std::string &name) {
    std::string path =
        std::getenv("HEDDLE_LAYOUT_TABLES") + ("/" + name) + ".csv";
    auto file = llvm::MemoryBuffer::getFile(path);
    std::vector<std::vector<std::string>> lines;
    for (llvm::StringRef line :
         llvm::split(file ? (*file)->getBuffer().trim() : "", '\n')) {
      lines.emplace_back();
      for (llvm::StringRef cell : llvm::split(line.trim(), ','))
        lines.back().emplace_back(cell);
    }
    EXPECT_GT(lines.size(), 1U) << "cannot read " << path;
    return lines;
  }

  static std::vector<TableRow> readTable(const std::string &name) {
    std::vector<TableRow> rows;
    auto lines = readCells(name);
    for (const auto &cells : llvm::drop_begin(lines)) {
      TableRow &row = rows.emplace_back();
      for (const std::string &cell : cells) {
        int number = 0;
        if (llvm::to_integer(cell, number))
          row.numbers.push_back(number);
        else
          row.operand = cell.front();
      }
    }
    return rows;
  }

  static std::vector<NamedRow> readNamedRows(const std::string &name) {
    std::vector<NamedRow> rows;
    auto lines = readCells(name);
    for (const auto &cells : llvm::drop_begin(lines)) {
      rows.emplace_back();
      for (auto [column, cell] : llvm::zip(lines.front(), cells))
        rows.back()[column] = cell;
    }
    return rows;
  }
};

} // namespace heddle::test

#endif // HEDDLE_TEST_UNIT_VENDORTABLES_H
