#include "runtime/workload/llm_workload.h"

#include <numeric>

#include "compiler/frontends/llm/least_memory.h"
#include "runtime/workload/job_file.h"
#include "runtime/workload/llm_file.h"
#include "runtime/workload/llm_fit.h"
#include "support/input_error.h"
#include "support/stopwatch.h"
#include "support/text.h"

namespace tvp {
namespace {

bool can_shard_all(const llm::ModelConfig& model, const llm::Split& split) {
  const Shape rows = {model.hidden, model.intermediate / split.tensor,
                      model.key_heads * model.head_size / split.tensor,
                      model.vocabulary / (model.vocabulary % split.tensor == 0 ? split.tensor : 1)};
  return std::ranges::all_of(rows, [&](std::int64_t count) { return count % split.data == 0; });
}

// Serving gains most from splitting the weights, and training from splitting the batch.
llm::Split usual_split(const llm::Job& job, std::int64_t chips, bool shards_weights) {
  const std::int64_t tensor =
      job.trains ? chips / std::gcd(chips, job.batch()) : std::gcd(chips, widest_tensor_group(job));
  return {chips / tensor, tensor, shards_weights};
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
  require(options.precision != "declared",
          "--precision declared is for ONNX models; a language model takes bf16, mixed, fp32, int8 "
          "or fp8");
  LlmFile file = read_llm_file(options);
  const auto job = std::make_shared<const llm::Job>(std::move(file.job));
  llm::Split split;
  if (slice != nullptr) {
    require(!slice->shards_weights || file.shards_weights.value_or(true),
            "{}: 'fsdp: false' does not go with --parallel fsdp={}", options.workload, slice->data);
    split = {slice->data, slice->tensor, file.shards_weights.value_or(slice->shards_weights)};
    if (!is_split_given && split.data > 1) {
      split = usual_split(*job, split.data, file.shards_weights.value_or(job->trains));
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
    require_fit(job, llm::least_hbm_use(*job, split, compile_options.precision, platform.chip),
                true, platform, compile_options);
    job->prompt.values();  // a bad id is refused before the compiler's work
    const Stopwatch compiling;
    llm::JobProgram compiled = llm::compile_job(job, split, platform.chip, compile_options);
    require_fit(job, compiled.facts, false, platform, compile_options);
    Workload workload = {std::move(compiled.program), {},           file.notes,
                         compiling.seconds(),         std::nullopt, compiled.facts};
    workload.program.precision = precision;
    if (timing_only && !job->trains && job->steps > 1)
      workload.notes.emplace_back(
          "without values, each generated token is taken as 0, which can move the cycles by a few "
          "in a thousand");
    for (const ProgramTensor& input : workload.program.inputs) {
      if (!input.generated && (input.is_live || !timing_only))
        workload.inputs[input.name] = in_context(input.name, compiled.contents.at(input.name));
    }
    return workload;
  });
}

}  // namespace tvp
