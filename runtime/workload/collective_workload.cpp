#include <unistd.h>

#include <cmath>

#include "platforms/quantity.h"
#include "runtime/files/input_tensors.h"
#include "runtime/workload/builder_steps.h"
#include "runtime/workload/workload_kinds.h"
#include "support/input_error.h"
#include "support/stopwatch.h"
#include "support/text.h"

namespace tvp {
namespace {

std::optional<Collective> collective_of(const std::string& workload) {
  const std::size_t colon = workload.find(':');
  const std::string name =
      replaced(replaced(lower_case(workload.substr(0, colon)), "-", ""), "_", "");
  const auto found = std::ranges::find(kCollectiveNames, name);
  if (colon == std::string::npos || found == kCollectiveNames.end()) return std::nullopt;
  return static_cast<Collective>(found - kCollectiveNames.begin());
}

CollectiveCall parse_call(const std::string& workload) {
  const double bytes = parse_quantity(workload.substr(workload.find(':') + 1), Unit::kBytes);
  require(bytes >= 4 && bytes <= 0x1p50 && std::fmod(bytes, 4) == 0,
          "the size must be a whole number of 4-byte floats, as in 64MiB");
  return {collective_of(workload).value(), static_cast<std::uint64_t>(bytes)};
}

Executable build_collective(const WorkloadOptions& options, const Platform& platform) {
  Executable executable;
  executable.slice = slice_used_whole(options, platform, true);
  in_context(options.workload, [&] {
    refuse_onnx_options(options);
    require(options.precision.empty() || options.precision == "fp32",
            "a collective works in fp32; leave --precision out");
    const CollectiveCall call = executable.collective.emplace(parse_call(options.workload));
    executable.inputs = given_inputs(options);
    const Stopwatch compiling;
    executable.program = compile_collective(
        call.collective, static_cast<std::int64_t>(call.bytes / 4), platform.target(),
        executable.slice.value().topology, options.wants_listing ? &executable.listing : nullptr);
    executable.compile_seconds = compiling.seconds();
    const std::uint64_t needed =
        executable.program.sharing.chips() * (executable.program.hbm_bytes + call.bytes);
    require(options.timing_only ||
                std::cmp_less(needed, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
            "its values would take {}, more than this host has; use --timing-only",
            format_bytes(needed));
  });
  return executable;
}

}  // namespace

WorkloadKind collective_workload() {
  return {.matches = [](const std::string& name) { return collective_of(name).has_value(); },
          .build_for_tpu = build_collective};
}

}  // namespace tvp
