#include "tools/workload/llm_workload.h"

#include <unistd.h>

#include <numeric>

#include "support/input_error.h"
#include "support/stopwatch.h"
#include "support/text.h"
#include "tools/workload/job_file.h"
#include "tools/workload/llm_file.h"
#include "tools/workload/slice_options.h"

namespace tvp {
namespace {

using SharedJob = std::shared_ptr<const llm::Job>;

std::int64_t widest_tensor_group(const llm::Job& job) {
  return std::gcd(job.model.key_heads, job.model.intermediate);
}

bool can_shard_all(const llm::ModelConfig& model, const llm::Split& split) {
  const Shape rows = {model.hidden, model.intermediate / split.tensor,
                      model.key_heads * model.head_size / split.tensor,
                      model.vocabulary / (model.vocabulary % split.tensor == 0 ? split.tensor : 1)};
  return std::ranges::all_of(rows, [&](std::int64_t count) { return count % split.data == 0; });
}

std::string split_text(const llm::Split& split) {
  const std::string data = fmt::format("{}={}", split.shards_weights ? "fsdp" : "data", split.data);
  return split.tensor == 1
             ? data
             : fmt::format("{}tensor={}", split.data == 1 ? "" : data + ",", split.tensor);
}

// Serving gains most from splitting the weights, and training from splitting the batch.
llm::Split usual_split(const llm::Job& job, std::int64_t chips, bool shards_weights) {
  const std::int64_t tensor =
      job.trains ? chips / std::gcd(chips, job.batch()) : std::gcd(chips, widest_tensor_group(job));
  return {chips / tensor, tensor, shards_weights};
}

// By rising chips. A few too small are compiled to find that out, and the rest only weighed.
std::string smallest_that_fits(const SharedJob& job, const Platform& platform,
                               CompileOptions options) {
  constexpr int kMostCompiled = 12;
  std::multimap<std::int64_t, llm::Split> splits;
  for (std::int64_t tensor = widest_tensor_group(*job); tensor >= 1; --tensor) {
    for (std::int64_t data = 1;
         widest_tensor_group(*job) % tensor == 0 && data * tensor <= kMostNodes; ++data) {
      if (job->batch() % data != 0) continue;
      if (!job->trains || data == 1) splits.insert({data * tensor, {data, tensor, false}});
      if (data > 1) splits.insert({data * tensor, {data, tensor, true}});
    }
  }
  const std::uint64_t room = platform.chip.hbm.size(),
                      alone = llm::resident_bytes(*job, {}, options.precision);
  int compiled = 0;
  for (const auto& [chips, split] : splits) {
    if (chips == 1 || alone / chips > room ||
        llm::resident_bytes(*job, split, options.precision) > room)
      continue;
    if (++compiled > kMostCompiled)
      return fmt::format("no slice of under {} chips would do", chips);
    try {
      const Slice slice = choose_slice({"", false, split_text(split), ""}, platform, false).value();
      options.slice = &slice;
      if (llm::compile_job(job, split, platform.chip, options).facts.peak_bytes <= room)
        return fmt::format("the smallest slice that would do has {} chips: --parallel {}", chips,
                           split_text(split));
    } catch (const InputError&) {
      --compiled;  // the platform has no such slice
    }
  }
  return fmt::format("no slice of {} would do with a batch of {}", platform.name, job->batch());
}

void check_fit(const SharedJob& job, const llm::JobFacts& facts, const Platform& platform,
               const CompileOptions& options) {
  const std::uint64_t room = platform.chip.hbm.size();
  if (facts.peak_bytes > room) {
    throw InputError(
        "it does not fit: a chip needs {} bytes of HBM ({}: {} of weights, {} of {}, and "
        "activations) and has {} ({}); {}{}",
        facts.peak_bytes, format_bytes(facts.peak_bytes), format_bytes(facts.weight_bytes),
        format_bytes(facts.cache_bytes + facts.optimizer_bytes),
        job->trains ? "optimiser state" : "cache", room, format_bytes(room),
        smallest_that_fits(job, platform,
                           {.precision = options.precision, .for_timing_only = true}),
        job->trains && !job->recomputes ? "; 'recompute: true' needs less" : "");
  }
  const std::uint64_t chips =
      options.slice == nullptr ? 1 : options.slice->data * options.slice->tensor;
  const std::uint64_t on_host =
      chips *
      (facts.peak_bytes - (job->trains || !job->checkpoint.is_empty() ? 0 : facts.weight_bytes));
  require(options.for_timing_only ||
              std::cmp_less(on_host, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
          "its values would take {}, more than this host has; use --timing-only",
          format_bytes(on_host));
}

}  // namespace

bool is_llm_job(const std::string& workload) {
  return is_job_file(workload) && job_kind(workload, read_job_root(workload)) == "llm";
}

Workload prepare_llm(const WorkloadOptions& options, const Platform& platform, Slice* slice,
                     bool is_split_given, bool timing_only) {
  require(options.inputs.empty() && options.dims.empty(),
          "a job names its own inputs; --input and --dim are not for it");
  require_tpu_precision(options);
  LlmFile file = read_llm_file(options);
  const auto job = std::make_shared<const llm::Job>(std::move(file.job));
  llm::Split split;
  if (slice != nullptr) {
    split = {slice->data, slice->tensor, slice->shards_weights || file.shards_weights};
    if (!is_split_given && split.data > 1) {
      split = usual_split(*job, split.data, split.shards_weights || job->trains);
      file.notes.push_back(fmt::format("--parallel was not given, so it is {}", split_text(split)));
    }
    *slice = {slice->topology, static_cast<int>(split.data), static_cast<int>(split.tensor),
              split.shards_weights};
  }
  const std::string precision =
      options.precision == "fp32" || options.precision == "mixed" ? options.precision : "bf16";
  const CompileOptions compile_options = {
      .precision = precision_named(precision), .for_timing_only = timing_only, .slice = slice};
  if (split.shards_weights && !can_shard_all(job->model, split))
    file.notes.push_back(fmt::format(
        "the rows of some matrices do not divide by fsdp={}, so every chip keeps those whole",
        split.data));
  const std::string subject = slice == nullptr || is_split_given
                                  ? options.workload
                                  : fmt::format("{}, with --parallel {} for this slice",
                                                options.workload, split_text(split));
  return in_context(subject, [&] {
    llm::check_split(*job, split);
    const Stopwatch compiling;
    llm::JobProgram compiled = llm::compile_job(job, split, platform.chip, compile_options);
    check_fit(job, compiled.facts, platform, compile_options);
    Workload workload = {std::move(compiled.program), {},           file.notes,
                         compiling.seconds(),         std::nullopt, compiled.facts};
    workload.program.precision = precision;
    for (const ProgramTensor& input : workload.program.inputs) {
      if (!input.generated && (input.is_live || !timing_only))
        workload.inputs[input.name] = compiled.contents.at(input.name)();
    }
    return workload;
  });
}

}  // namespace tvp
