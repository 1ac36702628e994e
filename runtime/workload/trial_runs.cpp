#include "runtime/workload/trial_runs.h"

#include <fmt/format.h>

#include <map>

#include "runtime/session/session.h"
#include "support/bytes.h"
#include "support/forked_jobs.h"
#include "support/stopwatch.h"

namespace tvp {
namespace {

// Limits on the host's time, which do not depend on the host. Longer runs have large kernels, which
// gain from all that the chip has.
constexpr Cycles kLongestTrial = Cycles{1} << 25;
constexpr std::uint64_t kMostInstructions = 400'000'000;
// Still smaller parts are tried only of a part that is nearly as quick as the best.
constexpr double kNearlyAsQuick = 1.15;

// What the compiler is told that the chip has. The last two are 2 for the profile's own habits, and
// 1 for less: a quarter of VMEM for tiles, which leaves more for arrays, and no search for
// attention.
using Part = std::array<std::uint64_t, 6>;
constexpr std::size_t kCoresAxis = 0;
constexpr Part kSmallestPart = {1, 1, 256 * kKiB, 32, 1, 1};

Part whole_of(const Platform& platform) {
  const ChipConfig& chip = platform.chip;
  return {chip.cores, chip.mxu.count, chip.vmem.size, chip.vpu.lanes, 2, 2};
}

Platform with_part(Platform platform, const Part& part) {
  const auto [cores, mxus, vmem, lanes, tile_memory, attention] = part;
  ChipConfig& chip = platform.chip;
  std::tie(chip.cores, chip.mxu.count, chip.vmem.size, chip.vpu.lanes) =
      std::tuple(cores, mxus, vmem, lanes);
  const auto is_left_to_us = [&](const std::string& key) {
    const auto source = platform.provenance.find(key);
    return source == platform.provenance.end() || !source->second.is_override;
  };
  CompilerProfile& profile = platform.compiler;
  if (tile_memory == 1 && profile.tile_memory == 0 && is_left_to_us("compiler.tile_memory"))
    profile.tile_memory = vmem / 4;
  if (attention == 1 && is_left_to_us("compiler.find_attention")) profile.finds_attention = false;
  return platform;
}

struct Trial {
  Cycles cycles = kNever;
  std::size_t code = 0;  // a hash
  std::uint64_t instructions = 0;
};

std::size_t hash_of_code(const Program& program) {
  std::size_t hash = std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(program.ram.data()), program.ram.size()});
  for (const Program& part : joined(program.steps, program.stages))
    hash = 31 * hash + hash_of_code(part);
  return hash;
}

// Its time must not depend on its data, and its file must be there to read again.
bool can_be_tried(const Executable& executable, const WorkloadOptions& options,
                  const Platform& platform) {
  const Program& program = executable.program;
  const auto steers = [](const ProgramTensor& input) {
    return input.is_live && is_float(input.stored);
  };
  const bool has_users_blocks =
      !platform.target().has_our_engines() || !platform.chip.units.empty() ||
      platform.chip.hbm_block.name != "none" || !platform.chip.windows.empty();
  return !executable.gpu && !executable.slice && !executable.saved && !program.firmware &&
         program.platform.empty() && !program.is_relocatable && !has_users_blocks &&
         std::ranges::none_of(program.inputs, steers) &&
         !std::filesystem::is_other(std::filesystem::path(options.workload));
}

class Trials {
 public:
  Trials(const Executable& first, const WorkloadOptions& options, const Platform& platform,
         const BuildFor& build)
      : first_(first), options_(options), platform_(platform), build_(build) {
    options_.timing_only = true;
    options_.wants_listing = false;
    // RTL keeps the model's values, but its time is not what a compiler would be tuned for.
    platform_.mxu_model = platform_.dma_model = platform_.vpu_model = platform_.ecc_model =
        platform_.ici_router = "tlm";
  }

  Part quickest_part(const Part& whole) {
    Part best = whole;
    // By cycles: the parts whose halves are still to be tried.
    std::multimap<Cycles, Part> open = {{trial_of(whole).cycles, whole}};
    while (!open.empty() && open.begin()->first != kNever &&
           static_cast<double>(open.begin()->first) <=
               kNearlyAsQuick * static_cast<double>(least_)) {
      const Part parent = open.extract(open.begin()).mapped();
      for (std::size_t axis = 0; axis < parent.size(); ++axis) {
        // What the compiler had no use for changes no code, so this halves until something does.
        for (Part part = parent; (part[axis] /= 2) >= kSmallestPart[axis] && may_go_on();) {
          const bool is_new = !trials_.contains(part);
          const Trial& trial = trial_of(part);
          if (trial.code == trials_.at(parent).code) continue;
          if (is_new) open.emplace(trial.cycles, part);
          if (trial.cycles < trials_.at(best).cycles) best = part;
          // One core may be quicker than four, though two are not.
          if (axis != kCoresAxis) break;
        }
      }
    }
    return best;
  }

 private:
  bool may_go_on() const {
    return trials_.size() < platform_.compiler.trials && instructions_ < kMostInstructions;
  }

  // A part for which the workload does not compile, or does not end well, takes for ever.
  const Trial& trial_of(const Part& part) {
    if (trials_.contains(part)) return trials_.at(part);
    ForkedJobs job([&](std::size_t) {
      const Trial trial =
          run(trials_.empty() ? first_ : build_(options_, with_part(platform_, part)));
      return std::string(reinterpret_cast<const char*>(&trial), sizeof trial);
    });
    job.start(0);
    std::optional<ForkedJobs::Ended> ended;
    while (!ended) ended = job.collect(true);
    const Trial trial = ended->status == ForkedJobs::Ended::kReturned
                            ? load_unaligned<Trial>(ended->text.data())
                            : Trial();
    least_ = std::min(least_, trial.cycles);
    instructions_ += trial.instructions;
    return trials_[part] = trial;
  }

  Trial run(Executable executable) const {
    const std::size_t code = hash_of_code(executable.program);
    for (const auto& [part, known] : trials_) {
      if (known.code == code) return {known.cycles, code};
    }
    executable.inputs = first_.inputs;
    Session::forget_machine_after_fork();
    Session session(platform_);
    const Result result =
        session.run(session.load(std::move(executable)),
                    {.timing_only = true, .max_cycles = std::min(least_, kLongestTrial / 2) * 2});
    return {result.fault ? kNever : result.cycles, code, result.instructions()};
  }

  const Executable& first_;
  WorkloadOptions options_;
  Platform platform_;
  const BuildFor& build_;
  std::map<Part, Trial> trials_;
  Cycles least_ = kNever;
  std::uint64_t instructions_ = 0;
};

}  // namespace

Executable quickest_by_trial(Executable first, const WorkloadOptions& given,
                             const Platform& platform, const BuildFor& build) {
  if (platform.compiler.trials < 2 || !can_be_tried(first, given, platform)) return first;
  WorkloadOptions options = given;
  if (options.has_inputs()) {  // which may have come through a pipe
    options.inputs.clear();
    options.tensors = first.inputs;
  }
  const Stopwatch trying;
  const ChipConfig& chip = platform.chip;
  const Part whole = whole_of(platform);
  const Part part = Trials(first, options, platform, build).quickest_part(whole);
  const double seconds = first.compile_seconds + trying.seconds();
  if (part != whole) {
    first = {};  // so that the weights are not in memory twice
    first = build(options, with_part(platform, part));
  }
  first.compile_seconds = seconds;
  if (part[kCoresAxis] < chip.cores)
    first.notes.push_back(
        fmt::format("it is quickest on {} of the {} cores, so the others are idle",
                    part[kCoresAxis], chip.cores));
  return first;
}

}  // namespace tvp
