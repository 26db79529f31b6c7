//===- VendorTables.h - Reading the vendors' layout tables ------*- C++ -*-===//

#ifndef HEDDLE_TEST_UNIT_VENDORTABLES_H
#define HEDDLE_TEST_UNIT_VENDORTABLES_H

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <gtest/gtest.h>

namespace heddle::test {

/// One row of a table: the operand, if the table has that column, and numbers.
struct TableRow {
  char operand = 0;
  std::vector<int> numbers;
};

/// A test that reads the folder named by HEDDLE_LAYOUT_TABLES, or is skipped.
class VendorTableTest : public ::testing::Test {
protected:
  void SetUp() override {
    if (!std::getenv("HEDDLE_LAYOUT_TABLES"))
      GTEST_SKIP() << "HEDDLE_LAYOUT_TABLES is not set";
  }

  static std::vector<TableRow> readTable(const std::string &name) {
    std::string path =
        std::getenv("HEDDLE_LAYOUT_TABLES") + ("/" + name) + ".csv";
    auto file = llvm::MemoryBuffer::getFile(path);
    std::vector<TableRow> rows;
    llvm::StringRef body = file ? (*file)->getBuffer().split('\n').second : "";
    while (!(body = body.trim()).empty()) {
      auto [line, rest] = body.split('\n');
      TableRow &row = rows.emplace_back();
      for (llvm::StringRef cell : llvm::split(line.trim(), ',')) {
        int number = 0;
        if (llvm::to_integer(cell, number))
          row.numbers.push_back(number);
        else
          row.operand = cell.front();
      }
      body = rest;
    }
    EXPECT_FALSE(rows.empty()) << "cannot read " << path;
    return rows;
  }
};

} // namespace heddle::test

#endif // HEDDLE_TEST_UNIT_VENDORTABLES_H
