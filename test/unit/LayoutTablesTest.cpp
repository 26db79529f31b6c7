//===- LayoutTablesTest.cpp - The compiler against the vendor -------------===//

#include "Layout/SharedAccess.h"
#include "Target/MatrixInstruction.h"
#include "test/unit/VendorTables.h"
#include "llvm/Support/FormatVariadic.h"

using namespace heddle;
using LayoutTablesTest = test::VendorTableTest;

TEST_F(LayoutTablesTest, EveryInstructionHasTheVendorsFragments) {
  for (const MatrixInstruction &row : getMatrixInstructions()) {
    std::string name = llvm::formatv(
        "sm80/mma_m{0}n{1}k{2}_{3}", row.getM(), row.getN(), row.getK(),
        row.accType == Scalar::S32 ? "s8" : getName(row.lhsType));
    std::vector<test::TableRow> table = readTable(name);
    EXPECT_EQ(std::ssize(table), row.lhs.shape.product() +
                                     row.rhs.shape.product() +
                                     row.acc.shape.product());
    for (const auto &[operand, n] : table) {
      const RegisterLayout &layout = operand == 'A'   ? row.lhs
                                     : operand == 'B' ? row.rhs
                                                      : row.acc;
      ASSERT_EQ(layout.getPosition(n[1], n[0]), (Coord{n[2], n[3]}))
          << name << " " << operand << " lane " << n[0] << " element " << n[1];
    }
  }
}

TEST_F(LayoutTablesTest, PlannedLoadMatrixDeliversTheFragment) {
  const MatrixInstruction &row = getMatrixInstructions().front();
  for (const RegisterLayout &layout : {row.lhs, row.rhs}) {
    for (unsigned minor : {0, 1}) {
      SharedLayout shared{layout.shape, minor};
      SharedAccess access = planSharedAccess({layout, true}, shared, 2);
      ASSERT_NE(access.kind, SharedAccess::Kind::Vector);
      bool isTransposed =
          access.kind == SharedAccess::Kind::LoadMatrixTransposed;
      for (const auto &[operand, n] : readTable(llvm::formatv(
               "sm80/ldmatrix_x{0}{1}", layout.getNumRegisters() / 2,
               isTransposed ? "_trans" : ""))) {
        int64_t delivered =
            shared.getOffset(Coord::unpack(access.addresses(n[2]))) + n[3];
        ASSERT_EQ(delivered, shared.getOffset(layout.getPosition(n[1], n[0])));
      }
    }
  }
}
