// Sessions of the installed library, on every kind of workload. SystemC elaborates once, so each
// case has a process and one session.

#include <malloc.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>

#include "tests/api/system.h"

namespace tensorvp {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kProduct = "gemm:16x32x64";
constexpr const char* kFirmware = TEST_FOLDER "/firmware.elf";

Array filled(std::int64_t rows, std::int64_t cols, float value) {
  return {std::vector<float>(rows * cols, value), {rows, cols}};
}

LaunchOptions operands(float a, float b) {
  return {.inputs = {{"a", filled(16, 64, a)}, {"b", filled(64, 32, b)}}};
}

// In a folder of the test's own.
std::string scratch_file(const std::string& name, const std::string& text = "") {
  const std::filesystem::path folder =
      std::filesystem::path(TEST_FOLDER) / "scratch" /
      testing::UnitTest::GetInstance()->current_test_info()->name();
  std::filesystem::create_directories(folder);
  std::ofstream(folder / name) << text;
  return folder / name;
}

nlohmann::json figures_of(const Result& result) {
  nlohmann::json json = nlohmann::json::parse(result.json());
  json.erase("host");
  return json;
}

std::string values_of(const Result& result) {
  std::string bytes;
  for (const auto& [name, array] : result.outputs())
    bytes.append(static_cast<const char*>(array.data()), array.bytes());
  return bytes;
}

// glibc counts its per-thread cache of small blocks as in use, so that is filled first.
std::size_t heap_in_use() {
  for (std::size_t size = 24; size <= 1032; size += 16) {
    const std::vector<std::vector<char>> blocks(8, std::vector<char>(size));
  }
  return mallinfo2().uordblks + mallinfo2().hblkhd;
}

TEST(Session, GivesTheCommandLinesCyclesAndEachLaunchsOwnValues) {
  const Executable product(kProduct);
  Session session;
  const nlohmann::json expected = nlohmann::json::parse(std::ifstream(TEST_FOLDER "/gemm.json"));
  for (const float a : {1.0F, 3.0F, -5.0F}) {
    const Result result = session.run(product, operands(a, 2));
    EXPECT_THAT(result.output("c").floats(),
                testing::AllOf(testing::SizeIs(16 * 32), Each(128 * a)));
    for (const char* field : {"cycles", "layers", "units", "energy"})
      EXPECT_EQ(figures_of(result).at(field), expected.at(field)) << field;
  }
}

struct Repeated {
  std::string name, workload, job = {};
  Slice slice = {};
  std::string platform = "tpu-v4";
  std::vector<std::string> overrides = {};
  double tolerance = 0;  // of the cycles
};

class EveryKind : public testing::TestWithParam<Repeated> {};

// Between the two launches another program overwrites the start of HBM.
TEST_P(EveryKind, RunsAgainAsItRanAtFirst) {
  const Repeated& one = GetParam();
  scratch_file("config.json", R"({"model_type": "llama", "vocab_size": 96, "hidden_size": 32,
    "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 4})");
  const Platform platform(one.platform, one.overrides);
  const Executable first(one.job.empty() ? one.workload : scratch_file(one.workload, one.job),
                         platform, {.slice = one.slice});
  const Executable other("gemm:256x256x256", platform, {.slice = {one.slice.shape}});
  Session session(first);
  const Result before = session.run(first, {.timeline = true});
  ASSERT_EQ(session.run(other).error(), "");
  const Result after = session.run(first, {.timeline = true});

  ASSERT_EQ(before.error() + after.error(), "");
  EXPECT_NE(values_of(before).find_first_not_of('\0'), std::string::npos);
  EXPECT_TRUE(values_of(before) == values_of(after));
  const auto cycles = static_cast<double>(before.cycles());
  EXPECT_NEAR(static_cast<double>(after.cycles()), cycles, one.tolerance * cycles);
  EXPECT_NEAR(after.joules(), before.joules(), one.tolerance * before.joules());
  if (one.tolerance > 0) return;
  EXPECT_EQ(figures_of(before), figures_of(after));
  EXPECT_TRUE(before.html() == after.html());
}

const std::string kDigits = EXAMPLES "/digits/digits.onnx";
const std::string kBags =
    "{kind: embedding, table: {rows: 5000, dim: 32}, ids: {count: 400}, bag_size: 4, "
    "gradient: seeded, optimizer: {name: adam, learning_rate: 0.1}}";
const std::string kLlm = "kind: llm\nmodel: .\nprompt: {batch: 2, length: 9}\n";

INSTANTIATE_TEST_SUITE_P(
    Workloads, EveryKind,
    testing::Values(
        Repeated{"Onnx", kDigits}, Repeated{"Topology", EXAMPLES "/scalesim/lenet.csv"},
        Repeated{"Embedding", "job.yaml", kBags},
        Repeated{"Serving", "job.yaml", kLlm + "generate: 3"},
        Repeated{"Training", "job.yaml", kLlm + "phase: train\nsteps: 2"},
        Repeated{"DetailedHbm", kDigits, "", {}, "tpu-v4", {"hbm.model=detailed"}, 0.1},
        Repeated{"Collective", "allreduce:64KiB", "", {"2x2x1"}, "tpu-v4", {}, 0.01},
        Repeated{"SplitModel", "gemm:64x512x256", "", {"2x1x1", "tensor=2"}, "tpu-v4", {}, 0.01},
        Repeated{"GpuProduct", "gemm:64x64x64", "", {}, "gpu-a100", {}, 0.02},
        Repeated{"GpuKernel", EXAMPLES "/gpu/spin_lock.yaml", "", {}, "gpu-v100", {}, 0.02}),
    [](const auto& one) { return one.param.name; });

TEST(Session, RunsQueuedLaunchesInOrderWhicheverIsWaitedFor) {
  const Executable product(kProduct), square("gemm:32x32x32");
  Session session;
  const DeviceArray kept = session.allocate("float32", {16, 32});
  LaunchOptions first = operands(1, 1), second = operands(2, 1);
  first.device_outputs = second.device_outputs = {{"c", kept}};
  const Launch one = session.launch(product, first), between = session.launch(square),
               two = session.launch(product, second);
  EXPECT_THAT(session.wait(two).output("c").floats(), Each(128));
  EXPECT_THAT(session.wait(one).output("c").floats(), Each(64));
  EXPECT_THAT(session.read(kept).floats(), Each(128));
  EXPECT_THAT(session.wait(between).notes(), Contains(HasSubstr("seeded data")));
  EXPECT_THAT([&] { session.wait(one); }, refuses("waited for already"));
}

class OnEither : public testing::TestWithParam<const char*> {};

TEST_P(OnEither, ADeviceArrayCarriesValuesFromLaunchToLaunch) {
  const Platform platform(GetParam());
  const Executable square("gemm:32x32x32", platform, {.inputs = {{"b", filled(32, 32, 0.125F)}}});
  Session session(platform);
  const DeviceArray state = session.allocate("float32", {32, 32});
  session.write(state, filled(32, 32, 1));
  for (int step = 0; step < 3; ++step)
    session.run(square, {.device_inputs = {{"a", state}}, .device_outputs = {{"c", state}}});
  EXPECT_THAT(session.read(state).floats(), Each(64));
  session.release(state);
  EXPECT_THAT([&] { session.read(state); }, refuses("released"));
}

TEST_P(OnEither, LaunchesKeepNoMemory) {
  const Platform platform(GetParam());
  const Executable product(kProduct, platform);
  Session session(platform);
  const auto heap_after = [&](int launches) {
    for (int i = 0; i < launches; ++i) {
      const DeviceArray kept = session.allocate("float32", {16, 32});
      LaunchOptions options = operands(static_cast<float>(i), 1);
      options.device_outputs = {{"c", kept}};
      session.run(product, options);
      session.release(kept);
    }
    return heap_in_use();
  };
  // A scalar core's tables of direct memory windows reach their full size within the warm-up. One
  // block lost at each later launch would be 32,000 bytes or more.
  const std::size_t warm = heap_after(4000);
  EXPECT_LE(heap_after(1000), warm + 16'000);
}

TEST_P(OnEither, ProgressRisesAndItsCallbackMayInterrupt) {
  const Platform platform(GetParam(), {});
  const Executable product("gemm:1024x1024x256", platform);
  Session session(platform);
  std::vector<double> shares;
  const Result result = session.run(product, {.on_progress = [&](double share, const std::string&) {
                                      shares.push_back(share);
                                      if (share > 0) session.interrupt();
                                    }});
  EXPECT_EQ(result.ending(), Ending::kInterrupted);
  EXPECT_TRUE(std::ranges::is_sorted(shares) && shares.back() < 1);
  EXPECT_THAT([&] { result.output("c"); }, refuses("interrupted after"));
}

INSTANTIATE_TEST_SUITE_P(Machines, OnEither, testing::Values("tpu-v4", "gpu-fermi"));

TEST(Session, ATpuGoesOnAfterEveryKindOfFailure) {
  const Executable firmware(kFirmware), product(kProduct);
  Session session;
  const nlohmann::json clean = figures_of(session.run(product, operands(1, 1)));
  const auto fails = [&](Task task, Ending ending, const std::string& words) {
    const Result result = session.run(firmware, {.arguments = {task}, .max_cycles = 50'000});
    EXPECT_EQ(result.ending(), ending) << result.error();
    EXPECT_THAT(result.error(), HasSubstr(words));
    EXPECT_LE(result.cycles(), 50'000);
    const Result next = session.run(product, operands(3, 1));
    EXPECT_THAT(next.output("c").floats(), Each(192));
    EXPECT_EQ(figures_of(next), clean);
  };
  fails(kStall, Ending::kDeadlock, "chip0.core1.scalar waits for flag 5");
  fails(kFillQueue, Ending::kDeadlock, "its full queue stalls");
  fails(kCrash, Ending::kFaulted, "<main+");
  fails(kBadCommand, Ending::kFaulted, "command from pc");
  fails(kSpin, Ending::kCycleLimit, "still running after 50000 cycles");
  fails(kLongCopies, Ending::kCycleLimit, "still running");
}

TEST(Session, ASliceGoesOnAfterItWasStoppedWithMessagesOnTheLinks) {
  const Executable sum("allreduce:256KiB", Platform(), {.slice = {"2x2x2"}});
  Session session(sum);
  const Result whole = session.run(sum);
  for (const std::uint64_t part : {2, 3, 5, 7}) {
    EXPECT_EQ(session.run(sum, {.max_cycles = whole.cycles() * part / 8}).ending(),
              Ending::kCycleLimit);
    const Result again = session.run(sum, {.check_hazards = true});
    EXPECT_EQ(again.error(), "");
    EXPECT_TRUE(values_of(again) == values_of(whole));
    EXPECT_EQ(figures_of(again)["slice"]["bytes"], figures_of(whole)["slice"]["bytes"]);
  }
}

TEST(Session, AnotherThreadInterruptsFirmwareThatNeverEnds) {
  const Executable firmware(kFirmware);
  Session session;
  std::atomic<bool> has_ended = false;
  std::thread other([&] {
    for (; !has_ended; std::this_thread::sleep_for(std::chrono::milliseconds(5)))
      session.interrupt();
  });
  const Result result = session.run(firmware, {.arguments = {kSpin}});
  has_ended = true;
  other.join();
  EXPECT_EQ(result.ending(), Ending::kInterrupted);
  EXPECT_EQ(session.run(firmware, {.arguments = {kCrash}}).ending(), Ending::kFaulted);
}

TEST(Session, ALaunchFindsNothingInTheChipsMemories) {
  const Executable firmware(kFirmware);
  Session session;
  for (int launch = 0; launch < 3; ++launch)
    EXPECT_EQ(session.run(firmware, {.arguments = {kCountOnChip}}).error(), "");
}

TEST(Session, RefusesAProgramWhoseFileWasWrittenOver) {
  const std::string file = scratch_file("program.elf");
  Executable(kProduct).save(file);
  const Executable replaced(file);
  Executable(kProduct).save(file);  // as a new file, which leaves the old one's bytes
  const Executable written_over(file);
  std::ofstream(file) << "shorter";
  Session session;
  EXPECT_THAT(session.run(replaced, operands(1, 2)).output("c").floats(), Each(128));
  EXPECT_THAT([&] { session.run(written_over); }, refuses("has changed since it was loaded"));
}

TEST(Session, AGpuThatHasStoppedRefusesMoreWork) {
  const Platform platform("gpu-v100");
  const Executable product(kProduct, platform);
  Session session(platform);
  ASSERT_EQ(session.run(product).error(), "");
  const Result stopped = session.run(product, {.max_cycles = 10});
  EXPECT_EQ(stopped.ending(), Ending::kCycleLimit);
  EXPECT_THAT([&] { session.run(product); }, refuses("the GPU has stopped"));
}

TEST(Session, AFailedLinkEndsTheSession) {
  const std::string faults =
      scratch_file("faults.yaml", "faults: [{link: [0, 0, 0], port: x+, error_rate: 1}]");
  const Executable sum("allreduce:4KiB", Platform(),
                       {.slice = {.shape = "2x1x1", .faults = faults}});
  Session session(sum);
  EXPECT_EQ(session.run(sum).ending(), Ending::kFaulted);
  EXPECT_THAT([&] { session.run(sum); }, refuses("cannot go on"));
}

TEST(Session, FirmwareReachesDeviceArraysAndIsCheckedForHazards) {
  const Executable firmware(kFirmware);
  Session session;
  const DeviceArray from = session.allocate("int64", {3}), to = session.allocate("int64", {3});
  session.write(from, Array(std::vector<std::int64_t>{7, 8, 9}, {3}));
  const Result copied =
      session.run(firmware, {.inputs = {{"seen", Array(std::vector<std::int64_t>{42}, {1})}},
                             .arguments = {kGreet, from.address, to.address, 24},
                             .dumps = {"seen:int64"},
                             .check_hazards = true});
  EXPECT_EQ(copied.error(), "");
  EXPECT_EQ(copied.console(), "hello\n");
  EXPECT_THAT(copied.dumps().at("seen:int64").integers(), ElementsAre(42));
  EXPECT_THAT(session.read(to).integers(), ElementsAre(7, 8, 9));

  const Result careless = session.run(
      firmware,
      {.arguments = {kCopy, from.address - (1 << 20), to.address, 24}, .check_hazards = true});
  EXPECT_EQ(careless.ending(), Ending::kHazard);
  EXPECT_THAT(careless.hazards(), ElementsAre(HasSubstr("never written")));
}

TEST(Session, FaultsCountFromTheirLaunch) {
  const Platform platform("tpu-v4", {"hbm.ecc=secded"});
  const Executable product(kProduct, platform);
  Session session(platform);
  session.run(product);
  LaunchOptions options = operands(1, 1);
  options.faults = scratch_file("one.yaml", "faults: [{tensor: a, byte: 1, bits: [6]}]");
  const Result corrected = session.run(product, options);
  EXPECT_THAT(corrected.output("c").floats(), Each(64));
  const nlohmann::json ecc = figures_of(corrected).at("ecc");
  EXPECT_GE(ecc.at("corrected"), 1);
  EXPECT_LT(ecc.at("log").at(0).at("cycle"), corrected.cycles());
  EXPECT_EQ(figures_of(session.run(product)).at("ecc").at("planted"), 0);

  options.faults = scratch_file("two.yaml", "faults: [{tensor: a, byte: 1, bits: [5, 6]}]");
  EXPECT_THAT(session.run(product, options).error(), HasSubstr("in tensor 'a'"));
  EXPECT_THAT(session.run(product, operands(2, 1)).output("c").floats(), Each(128));
}

TEST(Session, RefusesWhatDoesNotSuitItAndGoesOn) {
  const Executable product(kProduct);
  Session session;
  const auto loading = [&](const Platform& platform, const Slice& slice = {}) {
    return [&session, other = Executable(kProduct, platform, {.slice = slice})] {
      session.load(other);
    };
  };
  EXPECT_THAT(loading(Platform("tpu-v4", {"mxu.rows=64"})), refuses("mxu.rows=64 (here 128)"));
  EXPECT_THAT(loading(Platform("gpu-v100")), refuses("built for a GPU"));
  EXPECT_THAT(loading(Platform(), {"2x1x1"}), refuses("wired otherwise"));
  const auto launching = [&](const LaunchOptions& options) {
    return [&, options] { session.run(product, options); };
  };
  EXPECT_THAT(launching({.inputs = {{"a", filled(2, 2, 0)}}}), refuses("has shape [2,2]"));
  EXPECT_THAT(launching({.inputs = {{"x", filled(2, 2, 0)}}}), refuses("no input 'x'"));
  EXPECT_THAT(launching(operands(1e-44F, 1)), refuses("cannot hold"));
  EXPECT_THAT(launching({.arguments = {1}}), refuses("only firmware"));
  EXPECT_THAT(launching({.device_outputs = {{"c", session.allocate("int8", {16, 32})}}}),
              refuses("is float32[16,32]"));
  EXPECT_THAT([&] { session.allocate("int8", {std::int64_t{1} << 40}); }, refuses("no room"));
  EXPECT_THAT([] { Array(std::vector<float>(3), {2, 2}); }, refuses("takes 16 bytes"));
  EXPECT_THAT([] { Executable("missing.onnx"); }, refuses("missing.onnx"));
  EXPECT_THAT(session.run(product, operands(1, 1)).output("c").floats(), Each(64));
}

TEST(Session, ProgramsAndDeviceArraysDoNotShareHbm) {
  const Platform platform("tpu-v4", {"hbm.stacks=1", "hbm.stack_size=16MiB"});
  const Executable large("gemm:1024x1024x1024", platform);
  Session session(platform);
  const DeviceArray array = session.allocate("int8", {12 << 20});
  EXPECT_THAT([&] { session.load(large); }, refuses("bytes of HBM"));
  session.release(array);
  session.load(large);
  EXPECT_THAT([&] { session.allocate("int8", {12 << 20}); }, refuses("no room"));
  session.unload(large);
  session.allocate("int8", {12 << 20});
}

TEST(Session, AProcessHasOneMachine) {
  {
    const Session unused;
  }
  const auto another = [] { const Session second; };
  {
    Session session;
    EXPECT_THAT(another, refuses("another process"));
    session.run(Executable(kProduct));
  }
  EXPECT_THAT(another, refuses("another process"));
}

TEST(Executable, IsSavedAndReadAgainUnderOneName) {
  const std::string file = scratch_file("program.elf");
  Executable(kProduct).save(file);
  EXPECT_EQ(Executable(file).inputs().size(), 2);
  Executable(scratch_file("job.yaml", kBags)).save(file);
  EXPECT_THAT([&] { Program{file}; }, refuses("need a Session"));
  const Executable job(file);
  Session session;
  EXPECT_THAT([&] { session.run(job, operands(1, 1)); }, refuses("its own inputs"));
  const Result result = session.run(job);
  EXPECT_THAT(result.layers(), Contains(testing::Field(&Layer::hbm_bytes, testing::Gt(0))));
  EXPECT_THAT(result.text(), HasSubstr("on SparseCores"));
  EXPECT_THAT(result.csv(), testing::StartsWith("LayerID"));
}

TEST(Platform, OfAGpuIsRefusedByTheModules) {
  EXPECT_THAT([] { Hbm<>("hbm", Platform("gpu-v100")); }, refuses("GPU"));
}

}  // namespace
}  // namespace tensorvp
