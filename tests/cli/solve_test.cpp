#include "cli/program_test.hpp"

namespace gossamer::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Solve : public ProgramTest {
 protected:
  Solve() {
    matrix("a", "coordinate real general\n2 2 2\n1 1 2\n2 2 4\n");
    matrix("singular", "coordinate real general\n2 2 4\n1 1 1\n1 2 2\n2 1 3\n2 2 6\n");
  }
};

TEST_F(Solve, TakesOnesOrEachColumnOfAFile) {
  matrix("b", "array real general\n2 2\n2\n8\n0\n0\n");
  matrix("complex", "coordinate complex general\n2 1 1\n2 1 4 8\n");
  const Outcome ones = run("gossamer solve a -o -");
  EXPECT_EQ(ones.out, "%%MatrixMarket matrix array real general\n2 1\n0.5\n0.25\n");
  EXPECT_THAT(ones.err,
              AllOf(HasSubstr("cg with jacobi: converged after 1 iteration,"), HasSubstr("all ones")));
  EXPECT_THAT(run("gossamer solve a b -o -").out, HasSubstr("\n2 2\n1\n2\n0\n0\n"));
  EXPECT_THAT(run("gossamer solve a complex -o -").out, HasSubstr("\n2 1\n0 0\n1 2\n"));
}

TEST_F(Solve, AFailureWritesThePlotButNoSolution) {
  const Outcome outcome = run("gossamer solve singular -o x --plot p.svg");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("no solution"));
  EXPECT_NE(run("test -e x").status, 0);
  EXPECT_THAT(run("cat p.svg").out, AllOf(HasSubstr("<polyline"), HasSubstr(">bicgstab with jacobi<"),
                                          testing::Not(HasSubstr("nan")), testing::EndsWith("</svg>\n")));
}

TEST_F(Solve, RefusesBadArguments) {
  matrix("wide", "coordinate real general\n1 2 0\n");
  EXPECT_THAT(run("gossamer solve wide").err, HasSubstr("is 1 x 2, but must be square"));
  EXPECT_THAT(run("gossamer solve a wide").err, HasSubstr("a has 2 rows, but wide has 1"));
  EXPECT_THAT(run("gossamer solve a --plot a").err, HasSubstr("would replace an input"));
  EXPECT_THAT(run("gossamer solve a --plot x -o ./x").err, HasSubstr("the same file"));
  EXPECT_THAT(run("gossamer solve a --max-iterations 0").err, HasSubstr("the iterations have run out"));
  EXPECT_EQ(run("gossamer solve a --rtol -1").status, 2);
}

}  // namespace
}  // namespace gossamer::test
