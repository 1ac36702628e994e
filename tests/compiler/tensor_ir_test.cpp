#include "tests/compiler/graph_text.h"

namespace tvp {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

auto breaks_rule(const std::string& rule) { return ThrowsMessage<VerifyError>(HasSubstr(rule)); }

TEST(Scalars, ConstantsCombineAsAnExpressionIsBuilt) {
  const Expr s = Expr::variable(0);
  EXPECT_EQ(to_string((s + 3) + 4 - 2), "s0 + 5");
  EXPECT_EQ(to_string(smaller(s * 1, s) * 4 * 2), "s0 * 8");
  EXPECT_EQ(to_string((s + 1) - (s + 1)), "0");
  EXPECT_EQ(to_string(larger(pieces_in(s, 8), 1)), "max((s0 + 7) / 8, 1)");
}

TEST(Views, ARunTimeSizeFollowsItsDimensionAndIsNeverMergedOrSplit) {
  View view = View::dense({4, 6, 8});
  view.set_limit(1, Expr::variable(0));
  EXPECT_EQ(view.permuted({1, 2, 0}).extent(0), Expr::variable(0));
  EXPECT_EQ(view.reshaped({2, 2, 6, 8}).value().extent(2), Expr::variable(0));
  EXPECT_FALSE(view.reshaped({24, 8}));
  EXPECT_FALSE(view.reshaped({4, 2, 3, 8}));
}

TEST(TensorIr, ARunTimeSizePassesThroughAProductUntilItIsSummedAway) {
  Graph graph;
  const Expr length = graph.add_argument();
  const Value keys = limit_to(floats(graph, "keys", {64, 8}), 0, length);
  const Value scores = matmul(floats(graph, "query", {1, 8}), transpose(keys, {1, 0}));
  EXPECT_EQ(exp(scores).view.extent(1), length);
  EXPECT_FALSE(matmul(scores, keys).view.is_run_time());
}

TEST(TensorIr, PrintsALoopAroundItsBody) {
  Graph graph;
  const Value count = graph.input("n", ElementType::kI64, {});
  const Value always = full(graph, ElementType::kBool, {}, 1);
  const Value x = floats(graph, "x", {4});
  graph.begin_origin({"squares", "Loop"});
  const auto body = [&](const Expr&, const std::vector<Value>& carried) {
    return Iteration{{carried[0] * carried[0]}, always};
  };
  graph.add_output("y", loop(count, always, {x}, body).carried[0]);
  verify(graph, "the test");
  EXPECT_EQ(to_string(graph), R"(  %0 = input int64[]  ; n
  %1 = input float32[4]  ; x
  %2 = variable float32[4], %1  ; squares
  %5 = loop(s0), %0  ; squares
    %3 = map.mul float32[4], %2, %2  ; squares
    %4 = update(strides [1]) float32[4], %3, %2  ; squares
  end
  %6 = result float32[4], %5, %2  ; squares
  output %6  ; y
)");
}

class TensorVerifier : public testing::Test {
 protected:
  auto verifying(const Value& output) {
    graph_.add_output("y", output);
    return [this] { verify(graph_, "the test"); };
  }

  Graph graph_;
  Value x_ = floats(graph_, "x", {4, 8});
};

TEST_F(TensorVerifier, FindsAViewThatLeavesItsArray) {
  x_.view.offset = 1;
  EXPECT_THAT(verifying(exp(x_)), breaks_rule("a view leaves its array"));
}

TEST_F(TensorVerifier, FindsAMissingInput) {
  const Value sum = x_ + x_;
  sum.node->inputs.pop_back();
  EXPECT_THAT(verifying(sum), breaks_rule("it has 1 inputs"));
}

TEST_F(TensorVerifier, FindsAnInputOfAnotherShape) {
  const Value y = exp(x_);
  y.node->inputs[0] = slice(x_, 0, 0, 2);
  EXPECT_THAT(verifying(y), breaks_rule("an input has the shape [2,8]"));
}

TEST_F(TensorVerifier, FindsAValueThatEscapesItsRegion) {
  Value inside;
  const auto branch = [&] { return std::vector{inside = exp(x_)}; };
  const Value chosen = choose(graph_.input("c", ElementType::kBool, {}), branch, branch)[0];
  EXPECT_THAT(verifying(chosen + inside), breaks_rule("inside another region"));
}

TEST_F(TensorVerifier, FindsAnUpdateOfAnOrdinaryValue) {
  EXPECT_THAT(verifying(write_into(exp(x_), x_)), breaks_rule("can change in place"));
}

TEST_F(TensorVerifier, FindsARunTimeSizeWhereNoneCanBe) {
  const Value rows = limit_to(x_, 0, graph_.add_argument());
  EXPECT_THAT(verifying(concat({rows, rows}, 1)), breaks_rule("cannot take a run-time size"));
}

class KernelVerifier : public testing::Test {
 protected:
  KernelVerifier() {
    Graph graph;
    graph.add_output("y", matmul(exp(floats(graph, "x", {4, 8})), weights(graph, {8, 2})));
    program_ = kernels_of(graph);
  }
  auto verifying() {
    return [this] { verify(program_); };
  }

  KernelProgram program_;
};

TEST_F(KernelVerifier, PrintsEachKernelWithItsOperands) {
  EXPECT_EQ(to_string(program_), R"(  kernel 0: nest m [32]  ; input
    #0 load float32 @0 strides [1]  ; x
    #1 store float32 @1 strides [1]
    v0 = load #0 : float32
    v1 = exp v0 : float32
    v2 = store v1 #1 : float32
  kernel 1: product mnk [4,2,8]  ; input
    #0 A float32 @1 strides [8,0,1]
    #1 B float32 @2 strides [0,1,2]  ; w
    #2 store float32 @3 strides [2,1,0]
)");
}

TEST_F(KernelVerifier, FindsAReadBeforeTheWrite) {
  std::swap(program_.kernels[0], program_.kernels[1]);
  EXPECT_THAT(verifying(), breaks_rule("nothing has written"));
}

TEST_F(KernelVerifier, FindsAValueThatIsUsedTooEarly) {
  std::get<kernel::Nest>(program_.kernels[0].body).program[1].inputs[0] = 1;
  EXPECT_THAT(verifying(), breaks_rule("no earlier value"));
}

TEST_F(KernelVerifier, FindsAnArrayThatIsTooSmall) {
  --program_.arrays[1].elements;
  EXPECT_THAT(verifying(), breaks_rule("a view leaves @1"));
}

TEST_F(KernelVerifier, FindsARegionWithoutAnEnd) {
  program_.kernels.push_back({kernel::Loop{Expr::variable(0), 3, false}, {}, {0}});
  EXPECT_THAT(verifying(), breaks_rule("has no end"));
}

}  // namespace
}  // namespace tvp
