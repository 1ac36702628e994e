#include "runtime/workload/llm_fit.h"

#include <unistd.h>

#include <map>
#include <numeric>
#include <utility>

#include "compiler/jobs/llm_size.h"
#include "runtime/workload/slice_options.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

// By their number of chips.
std::multimap<std::int64_t, llm::Split> splits_that_divide(const llm::Job& job) {
  std::multimap<std::int64_t, llm::Split> splits;
  const std::int64_t widest = widest_tensor_group(job);
  for (std::int64_t tensor = widest; tensor >= 1; --tensor) {
    for (std::int64_t data = 1; widest % tensor == 0 && data * tensor <= kMostNodes; ++data) {
      if (job.batch() % data != 0) continue;
      if (!job.trains || data == 1) splits.insert({data * tensor, {data, tensor, false}});
      if (data > 1) splits.insert({data * tensor, {data, tensor, true}});
    }
  }
  return splits;
}

std::optional<Slice> slice_for(const llm::Split& split, const Platform& platform) {
  try {
    return choose_slice({"", false, split_text(split), ""}, platform, false);
  } catch (const InputError&) {
    return std::nullopt;  // the platform has no such slice
  }
}

// Sizes rule most slices out, but only the compiler can tell that one will do. Its time grows with
// the layers and with the rotary embedding's tables, so both are limited to keep the refusal quick.
std::string smallest_that_fits(const std::shared_ptr<const llm::Job>& job, const Platform& platform,
                               Precision precision) {
  constexpr std::int64_t kMostCompiledLayers = 128, kLargestRotaryTable = 1 << 22;
  const std::uint64_t room = platform.chip.hbm.size();
  std::int64_t compiled_layers = 0;
  for (const auto& [chips, split] : splits_that_divide(*job)) {
    if (chips == 1 ||
        llm::least_hbm_use(*job, split, precision, platform.target()).peak_bytes > room)
      continue;
    const std::optional<Slice> slice = slice_for(split, platform);
    if (!slice) continue;
    std::string too_few = fmt::format("no slice of under {} chips would do", chips);
    if (compiled_layers >= kMostCompiledLayers ||
        job->length() * job->model.head_size > kLargestRotaryTable)
      return too_few;
    compiled_layers += job->model.layers;
    try {
      const CompileOptions options = {
          .precision = precision, .for_timing_only = true, .slice = &*slice};
      if (llm::compile_job(job, split, platform.target(), options).facts.peak_bytes <= room)
        return fmt::format("the smallest slice that would do has {} chips: --parallel {}", chips,
                           split_text(split));
    } catch (const InputError&) {
      return too_few;  // the job is past one of the compiler's own limits
    }
  }
  return fmt::format("no slice of {} would do with a batch of {}", platform.name, job->batch());
}

}  // namespace

std::int64_t widest_tensor_group(const llm::Job& job) {
  return std::gcd(job.model.key_heads, job.model.intermediate);
}

std::string split_text(const llm::Split& split) {
  const std::string data = fmt::format("{}={}", split.shards_weights ? "fsdp" : "data", split.data);
  return split.tensor == 1
             ? data
             : fmt::format("{}tensor={}", split.data == 1 ? "" : data + ",", split.tensor);
}

void require_fit(const std::shared_ptr<const llm::Job>& job, const llm::JobFacts& facts,
                 bool is_lower_bound, const Platform& platform, const CompileOptions& options) {
  const std::uint64_t room = platform.chip.hbm.size();
  const char* or_more = is_lower_bound ? " or more" : "";
  if (facts.peak_bytes > room) {
    throw InputError(
        "it does not fit: a chip needs {} bytes of HBM{} ({}: {} of weights, {} of {}, and "
        "activations) and has {} ({}); {}{}",
        facts.peak_bytes, or_more, format_bytes(facts.peak_bytes), format_bytes(facts.weight_bytes),
        format_bytes(facts.cache_bytes + facts.optimizer_bytes),
        job->trains ? "optimiser state" : "cache", room, format_bytes(room),
        smallest_that_fits(job, platform, options.precision),
        job->trains && !job->recomputes ? "; 'recompute: true' needs less" : "");
  }
  const std::uint64_t chips =
      options.slice == nullptr ? 1 : options.slice->data * options.slice->tensor;
  const std::uint64_t on_host =
      chips *
      (facts.peak_bytes - (job->trains || !job->checkpoint.is_empty() ? 0 : facts.weight_bytes));
  require(options.for_timing_only ||
              std::cmp_less(on_host, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
          "its values would take {}{}, more than this host has; use --timing-only",
          format_bytes(on_host), or_more);
}

}  // namespace tvp
