#include "compiler/ir/task/builder.h"
#include "compiler/ir/task/text.h"
#include "compiler/ir/task/verify.h"
#include "compiler/tpu/emit/find_dependencies.h"
#include "compiler/tpu/emit/insert_waits.h"
#include "compiler/tpu/memory/arena.h"
#include "models/isa/address_map.h"
#include "models/tpu/mxu/array_schedule.h"
#include "tests/compiler/graph_text.h"

namespace tvp {
namespace {

class Tasks : public testing::Test {
 protected:
  using Kind = task::Buffer::Kind;
  static constexpr task::Queues kDma = {isa::kFirstDmaQueue}, kVpu = {isa::kVpuQueue};

  Tasks() {
    code_.count_commands_of(kDma);  // in s0
    code_.count_commands_of(kVpu);  // in s1
  }

  int buffer(const std::string& name, std::uint64_t offset, Kind kind = Kind::kArray) {
    return code_.add_buffer({name, isa::kVmem + offset, 100, kind});
  }
  void push(task::Queues queue, int read, int written) {
    code_.push({queue,
                {task::Draft(isa::CommandKind::kSync, sizeof(isa::Header), false)},
                {{read, false}, {written, true}},
                true});
  }
  void add_task(const std::function<void()>& body, std::optional<task::Wait> done = std::nullopt) {
    code_.begin_task("t", 0);
    body();
    code_.end_task(std::move(done));
  }
  void add_copy(int read, int written, std::optional<task::Wait> done = std::nullopt) {
    add_task([&] { push(kDma, read, written); }, std::move(done));
  }

  // For each task.
  Words needs() {
    task::TaskProgram program = code_.finish();
    find_dependencies(program);
    verify(program);
    return all_matches(to_string(program), R"(task \d+: t(?:; needs task )?(.*))");
  }
  // Each command, with its waits.
  Words commands() {
    task::TaskProgram program = code_.finish();
    find_dependencies(program);
    verify(program);
    insert_waits(program);
    return all_matches(to_string(program), R"( ((?:dma0|vpu|sync)\b.*))");
  }
  void expect_breach(const std::string& rule) {
    const task::TaskProgram program = code_.finish();
    EXPECT_THAT([&] { verify(program); },
                testing::ThrowsMessage<VerifyError>(testing::HasSubstr(rule)));
  }

  task::Builder code_{2, 0};
  const int a_ = buffer("a", 0), b_ = buffer("b", 100), c_ = buffer("c", 200),
            d_ = buffer("d", 300);
};

TEST_F(Tasks, NeedOnlyThoseThatShareAWrittenBuffer) {
  add_copy(a_, b_);
  add_copy(a_, c_);  // both only read a
  add_copy(b_, d_);  // reads after a write
  add_copy(b_, a_);  // writes after two reads
  add_copy(b_, d_);  // writes after a write
  EXPECT_THAT(needs(), testing::ElementsAre("", "", "0", "1", "2"));
}

TEST_F(Tasks, ConflictWhereBuffersOverlapInMemory) {
  add_copy(a_, b_);
  add_copy(d_, buffer("over the end of b", 199));
  add_copy(d_, buffer("behind d", 400));
  EXPECT_THAT(needs(), testing::ElementsAre("", "0", ""));
}

TEST_F(Tasks, ALaterKernelDoesNotStandForALookup) {
  add_copy(a_, b_, task::Wait{isa::kFirstSparseQueue, 4, 1});
  add_copy(a_, c_);
  add_copy(d_, a_);
  EXPECT_THAT(needs(), testing::ElementsAre("", "", "0, 1"));
}

TEST_F(Tasks, ADependencyBecomesAWaitForTheFencesOfAllCores) {
  add_copy(a_, b_);
  add_copy(a_, c_);
  add_copy(b_, d_);
  EXPECT_THAT(commands(),
              testing::ElementsAre("dma0 reads a writes b", "sync, flag 8 >= s0",
                                   "dma0 reads a writes c", "sync, flag 0 >= 2, flag 8 >= s0",
                                   "dma0 reads b writes d, after task 0, flag 0 >= 2",
                                   "sync, flag 0 >= 4, flag 8 >= s0"));
}

TEST_F(Tasks, TwoTilesThatTakeTurnsDoNotWaitForEachOther) {
  const int first = buffer("x", 400, Kind::kTile), second = buffer("y", 500, Kind::kTile);
  add_task([&] {
    push(kDma, a_, first);
    push(kDma, a_, second);
    push(kVpu, first, b_);
    push(kVpu, second, b_);
  });
  const Words all = commands();
  EXPECT_EQ(all[2], "vpu reads x writes b, flag 8 >= max(s0 + -1, 0)");
  EXPECT_EQ(all[3], "vpu reads y writes b, flag 8 >= s0");
}

TEST_F(Tasks, ALoadWaitsForTheReadersOfTheIterationBefore) {
  const int single = buffer("x", 400, Kind::kTile), twin = buffer("y", 500, Kind::kDoubleTile);
  add_task([&] {
    code_.loop(0, 8, [&](const Expr&) {
      code_.turn({twin});
      push(kDma, a_, twin);
      push(kVpu, twin, single);
      push(kDma, single, b_);
    });
  });
  EXPECT_THAT(commands(), testing::ElementsAre(
                              "dma0 reads a writes y, flag 1 >= s3",  // as of the turn before last
                              "vpu reads y writes x, flag 1 >= s1, flag 8 >= s0",
                              "dma0 reads x writes b, flag 1 >= s1", "sync, flag 8 >= s0"));
}

TEST_F(Tasks, TheVerifierFindsAVariableOutOfItsScope) {
  Expr inner;
  code_.scope([&] { inner = code_.variable(1); });
  code_.store(0, inner);
  expect_breach("is not declared here");
}

TEST_F(Tasks, TheVerifierFindsATileThatNothingFilled) {
  add_copy(buffer("x", 400, Kind::kTileFilledOnce), a_);
  expect_breach("x is read before it is written");
}

TEST_F(Tasks, TheVerifierFindsADoubleBufferThatNeverTurns) {
  add_copy(a_, buffer("x", 400, Kind::kDoubleTile));
  expect_breach("before it has turned");
}

TEST_F(Tasks, TheVerifierFindsALoopOfTasksWithoutADrain) {
  code_.loop(0, 2, [&](const Expr&) { add_copy(a_, b_); });
  expect_breach("between two drains");
}

TEST(Arena, GivesMemoryOutAgainOnlyAfterItsLastUser) {
  Arena arena(2048);
  EXPECT_EQ(arena.take(1024, 0, 3), 0U);
  EXPECT_EQ(arena.take(1, 1, 1), 1024U);
  EXPECT_EQ(arena.take(2048, 3, 4), std::nullopt);
  EXPECT_EQ(arena.take(2048, 4, 4), 0U);
}

// What the compiler expects of a fold is what the MXU's schedule gives it, to within the one cycle
// by which a result can share its last with the next fold.
TEST(Folds, TheEstimateFollowsTheSchedule) {
  for (const bool overlap : {false, true}) {
    for (const std::uint64_t rows_streamed : {3, 200}) {
      const MxuConfig mxu = {.rows = 32, .cols = 16, .overlap = overlap, .swap_latency = 2};
      const auto cycles = [&](std::uint64_t folds) {
        return ArraySchedule(mxu).run({1, rows_streamed, 16 * folds, 32, 1, false}, 0, 0);
      };
      const Folds folds = mxu.folds_of(rows_streamed, 16, 32, 1);
      EXPECT_EQ(cycles(1) + 1, folds.alone());
      EXPECT_EQ(cycles(9) - cycles(8) + (overlap ? 0 : 1), folds.period());
    }
  }
}

}  // namespace
}  // namespace tvp
