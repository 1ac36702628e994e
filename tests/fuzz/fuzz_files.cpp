// Gives libFuzzer's bytes, as a file, to the reader that TENSORVP_FUZZ names. It may only refuse
// them. The current folder has the files that the jobs among the seeds name.
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "compiler/frontends/llm/checkpoint.h"
#include "compiler/frontends/llm/generation_config.h"
#include "compiler/frontends/llm/weight_files.h"
#include "debug/coverage/gcda_file.h"
#include "models/fabric/optical_pod.h"
#include "models/gpu/sm/launch.h"
#include "models/isa/address_map.h"
#include "platforms/fault_file.h"
#include "platforms/link_faults.h"
#include "runtime/files/checkpoint_file.h"
#include "runtime/files/dot_file.h"
#include "runtime/files/embedding_file.h"
#include "runtime/files/job_file.h"
#include "runtime/files/llm_file.h"
#include "runtime/files/npy.h"
#include "runtime/files/npz.h"
#include "runtime/files/topology_file.h"
#include "runtime/sweep/sweep_plan.h"
#include "runtime/validate/measurement.h"
#include "runtime/worker/channel.h"
#include "runtime/workload/build_executable.h"
#include "runtime/workload/checkpoint.h"
#include "support/files.h"
#include "support/input_error.h"
#include "testbench/bench/settings.h"
#include "tests/testbench/stage_circuit.h"
#include "tools/memory/request_source.h"
#include "tools/pci/pci_function.h"
#include "tools/pod/pod_plan.h"
#include "tools/report/comparison.h"

extern "C" int sc_main(int /*argc*/, char** /*argv*/) { return 0; }

namespace tvp {
namespace {

const Platform& tpu() {
  static const Platform platform = load_platform("tpu-v4");
  return platform;
}

const Platform& hopper() {
  static const Platform platform = load_platform("gpu-h100", {"hbm.stack_size=16MiB"});
  return platform;
}

WorkloadOptions options_for(const std::string& workload) {
  WorkloadOptions options;
  options.workload = workload;
  return options;
}

// A job's lists are drawn or checked only when they are first used.
void check_if_small(const DeferredTensor& list) {
  if (element_count(list.shape()) <= 4096) list.values();
}

void read_job(const std::string& file) {
  const std::string kind = job_kind(file, read_job_root(file));
  job_fields_in(file);
  if (kind == "embedding") {
    for (const EmbeddingTable& table : read_embedding_file(file, 1)) {
      check_if_small(table.ids);
      check_if_small(table.offsets);
    }
  }
  if (kind == "kernel") build_executable(options_for(file), hopper());
  if (kind == "llm") check_if_small(read_llm_file(options_for(file)).job.prompt);
}

std::string text_in(const std::string& file) {
  const SharedBytes bytes = map_file(file);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

void read_ptx(const std::string& file) {
  const std::string text = text_in(file);
  const gpu::Module module = gpu::parse_ptx(file, text);
  const gpu::ModuleImage image(module);
  for (const gpu::Function& function : module.functions) {
    if (function.is_entry && function.has_body)
      gpu::plan_launch(image, function, {.block = {1024, 1, 1}}, hopper().gpu, hopper().chip.clock);
  }
}

void read_faults(const std::string& file) {
  static const Executable product = build_executable(options_for("gemm:8x8x8"), tpu());
  Topology topology = wire_slice(tpu().ici, tpu().pod, {2, 2, 2}, false);
  apply_link_faults(file, topology, true);
  read_fault_file(file, tpu().chip, product.program);
}

void read_trace(const std::string& file) {
  for (const auto trace = open_trace(file, tpu().chip.hbm, 0); trace->next();) continue;
}

void read_layers(const std::string& file) {
  std::vector<std::string> notes;
  read_topology(file, notes);
}

void compile_file(const std::string& file) {
  build_executable({.workload = file, .timing_only = true}, tpu());
}

// A worker's request, whose JSON follows 64 bytes of tensors.
void read_request(const std::string& file) {
  const worker::Request request(map_file(file), 64);
  request.get<std::vector<std::string>>("arguments");
  request.get<std::vector<std::uint64_t>>("unload");
  for (const auto& [name, tensor] : request.tensors("inputs")) tensor.reals();
}

// Program RAM, which starts with a table of one object's counters. It stands for an earlier .gcda
// file too.
void read_counters(const std::string& file) {
  const SharedBytes bytes = map_file(file);
  const std::string_view ram(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const auto read = [&](std::uint64_t address, std::uint64_t count) {
    require(fits(address - isa::kProgramRam, count, ram.size()), "outside memory");
    return std::string(ram.substr(address - isa::kProgramRam, count));
  };
  for (debug::GcdaFile& one : debug::read_coverage(read, isa::kProgramRam, isa::kProgramRam + 8)) {
    one.summarise_run();
    one.add_runs(ram.substr(0, one.bytes.size()));
  }
}

void read_checkpoint(const std::string& file) {
  if (const std::optional<Platform> platform = platform_of_checkpoint(file, {}, PlatformUse::kRun))
    build_executable(options_for(file), *platform);
}

// In place of one part of a good checkpoint, so that the checksums do not hide it.
void read_checkpoint_part(CheckpointFile::Part replaced, const std::string& file) {
  static const CheckpointFile good(map_file("run.ckpt"));
  CheckpointFile::Writers parts;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const SharedBytes bytes =
        part == replaced ? map_file(file) : good.part(static_cast<CheckpointFile::Part>(part));
    parts.at(part) = [bytes](std::ostream& out) { write_bytes(out, bytes.span()); };
  }
  {
    std::ofstream out("input.ckpt", std::ios::binary);
    CheckpointFile::write(out, parts);
  }
  read_checkpoint("input.ckpt");
}

// What QEMU sends to a card. A file of memory comes with it, and each write of a register is taken
// for the address of a copy.
void serve_qemu(const std::string& file) {
  constexpr std::size_t kLongest = 4096;  // so that it fits in the socket's buffer
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) std::abort();
  const pci::Connection card((pci::OpenFile(ends[0])));
  const pci::OpenFile memory(memfd_create("guest", 0));
  if (ftruncate(memory.number(), 1 << 16) != 0) std::abort();
  const SharedBytes sent = map_file(file);
  pci::Connection(pci::OpenFile(ends[1]))
      .send(sent.span().first(std::min(sent.size(), kLongest)), &memory);
  std::optional<pci::PciFunction> function;
  const auto copy = [&](const pci::Access& access) {
    std::array<std::byte, 64> data{};
    const pci::GuestMemory* reached = function->reachable_memory();
    return reached != nullptr && reached->read(access.value, data) &&
           reached->write(access.value, data);
  };
  function.emplace("cores=2\n", pci::PciFunction::Wiring{copy, [] {}});
  while (function->serve(card)) continue;
}

void read_port_map(const std::string& file) {
  cosim::MappedStage stage(text_in(file));
  stage.extra.scramble(stage.device.noise());
  try {
    stage.device.reset();
  } catch (const cosim::DesignError&) {
    return;  // the map may give the wrong port for valid, or the wrong polarity for the reset
  }
}

void read_stimulus(const std::string& file) {
  const cosim::Script script = cosim::parse_script(file, text_in(file));
  if (cosim::parse_script(file, cosim::script_text(script)).items != script.items) std::abort();
  cosim::platform_of(script);
}

struct Reader {
  std::string file;
  std::function<void(const std::string&)> read;
};

const std::map<std::string, Reader>& readers() {
  using File = const std::string&;
  static const std::map<std::string, Reader> all = {
      {"platform", {"input.yaml", [](File file) { load_platform(file); }}},
      {"cfg", {"input.cfg", [](File file) { load_platform(file); }}},
      {"faults", {"input.yaml", read_faults}},
      {"job", {"input.yaml", read_job}},
      {"pod", {"input.yaml", [](File file) { read_pod_plan(file, tpu().ici, tpu().pod, 1); }}},
      {"port_map", {"input.yaml", read_port_map}},
      {"stimulus", {"input.json", read_stimulus}},
      {"topology", {"input.csv", read_layers}},
      {"measurements", {"input.csv", [](File file) { read_measurements({file, "", ""}); }}},
      {"points", {"input.csv", [](File file) { SweepPlan({"gemm:8x8x8"}, file, {}).at(0); }}},
      {"dots",
       {"input.csv", [](File file) { read_dot_products(file, formats::kFp16, formats::kFp32); }}},
      {"trace", {"input.trace", read_trace}},
      {"npy",
       {"input.npy",
        [](File file) { as_declared(read_tensor_file(file), ElementType::kF16, "x"); }}},
      {"npz", {"input.npz", [](File file) { read_npz(file); }}},
      {"request", {"input.request", read_request}},
      {"qemu", {"input.messages", serve_qemu}},
      {"onnx", {"input.onnx", compile_file}},
      {"stablehlo", {"input.mlir", compile_file}},
      {"elf", {"input.elf", compile_file}},
      {"coverage", {"input.bin", read_counters}},
      {"checkpoint", {"input.ckpt", read_checkpoint}},
      {"saved_setup",
       {"input.part", std::bind_front(read_checkpoint_part, CheckpointFile::kSetup)}},
      {"saved_slice",
       {"input.part", std::bind_front(read_checkpoint_part, CheckpointFile::kMachine)}},
      {"ptx", {"input.ptx", read_ptx}},
      {"config", {"input.json", llm::read_model_config}},
      {"generation", {"input.json", llm::read_generation_config}},
      {"shards",
       {"input.safetensors.index.json", [](File file) { llm::find_weight_files(".", file); }}},
      {"safetensors",
       {"input.safetensors", [](File) { llm::Checkpoint(".").weight("w", {2, 3}).reals(); }}},
      {"results",
       {"input.json", [](File file) { comparison_text(compare_runs(file, "run.json")); }}}};
  return all;
}

}  // namespace
}  // namespace tvp

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const tvp::Reader& reader = tvp::readers().at(std::getenv("TENSORVP_FUZZ"));
  std::ofstream(reader.file, std::ios::binary).write(data, static_cast<std::streamsize>(size));
  try {
    reader.read(reader.file);
  } catch (const tvp::InputError&) {
    return 0;
  }
  return 0;
}
