#include "compiler/jobs/embedding_program.h"
#include "runtime/files/embedding_file.h"
#include "runtime/files/job_file.h"
#include "runtime/workload/builder_steps.h"
#include "runtime/workload/workload_kinds.h"
#include "support/input_error.h"
#include "support/stopwatch.h"

namespace tvp {
namespace {

// Tables are kept in fp32, as training keeps them, unless bf16 is asked for.
Executable build_embedding_job(const WorkloadOptions& options, const Platform& platform) {
  Executable executable;
  executable.slice = slice_used_whole(options, platform, false);
  refuse_inputs_of_job(options);
  require(!is_product_precision(options.precision), "--precision {} is for gemm: only",
          options.precision);
  const std::vector<EmbeddingTable> tables =
      read_embedding_file(options.workload, options.seed, options.job_fields);
  const Stopwatch compiling;
  const std::string precision = options.precision == "bf16" ? "bf16" : "fp32";
  CompiledJob job = in_context(options.workload, [&] {
    return compile_job(tables, options.dumped_tensors, platform.target(),
                       compile_options_for(options, precision_named(precision), executable));
  });
  executable.compile_seconds = compiling.seconds();
  executable.program = std::move(job.program);
  executable.program.precision = precision;
  executable.inputs = std::move(job.inputs);
  executable.has_own_inputs = true;
  for (const ProgramTensor& output : executable.program.outputs) {
    if (!output.picked_rows.empty())
      executable.notes.push_back(fmt::format(
          "'{}' holds only the rows that the ids name, in rising order: the whole is too large",
          output.name));
  }
  return executable;
}

}  // namespace

// It comes after the other jobs, and its reader refuses a file of another kind.
WorkloadKind embedding_workload() {
  return {.matches = is_job_file, .build_for_tpu = build_embedding_job, .inspect = inspect_job};
}

}  // namespace tvp
