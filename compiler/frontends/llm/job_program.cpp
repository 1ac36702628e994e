#include "compiler/frontends/llm/job_program.h"

#include "compiler/frontends/llm/steps.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp::llm {
namespace {

void add_step(const StepContext& context, std::int64_t step, Graph& graph) {
  (context.job.trains ? add_training_step : add_serving_step)(context, step, graph);
}

class StepCompiler {
 public:
  StepCompiler(std::shared_ptr<const Job> job, const Split& split, const ChipConfig& chip,
               const CompileOptions& options)
      : job_(std::move(job)),
        chip_(chip),
        options_(options),
        context_{*job_, split, options.precision, chip.compiler.tiles_attention, residents_} {
    chip_.hbm.stack_size = bit(56);  // so that a job that is too large learns its size
    options_.is_partitioned = true;
    options_.tilings = &tilings_;
  }

  std::shared_ptr<const Program> compile_step(std::int64_t step, std::size_t first_layer,
                                              bool is_one_layer) {
    Graph graph;
    add_step(context_, step, graph);
    options_.reserved_hbm_bytes = residents_.bytes();
    options_.first_layer = static_cast<std::uint32_t>(first_layer);
    options_.is_one_layer = is_one_layer;
    Program program = compile(graph, chip_, options_);
    program.inputs.clear();
    program.outputs.clear();
    return std::make_shared<const Program>(std::move(program));
  }

  const Residents& residents() const { return residents_; }

 private:
  std::shared_ptr<const Job> job_;
  ChipConfig chip_;
  CompileOptions options_;
  Residents residents_;
  TilingCache tilings_;
  StepContext context_;
};

double forward_macs(const Job& job) {
  const ModelConfig& model = job.model;
  const auto real = [](std::int64_t count) { return static_cast<double>(count); };
  const double length = real(job.length());
  double scores = 0;
  for (const std::int64_t window : model.windows) {
    const double seen = window == 0 ? length : std::min(length, real(window));
    scores += seen * (seen + 1) / 2 + (length - seen) * seen;
  }
  const double layers =
      length *
          real(model.layers * model.hidden *
               (2 * (model.heads + model.key_heads) * model.head_size + 3 * model.intermediate)) +
      2 * scores * real(model.heads * model.head_size);
  return real(job.batch()) *
         (layers + (job.trains ? length : 1) * real(model.hidden * model.vocabulary));
}

void list_residents(const Residents& residents, JobProgram& result) {
  for (const auto& [tensor, own_shape, use, contents, is_output] : residents.all()) {
    if (contents) result.contents[tensor.name] = contents;
    if (contents || tensor.generated)
      result.program.inputs.emplace_back(tensor).declared = tensor.stored;
    if (is_output)
      result.program.outputs.emplace_back(tensor).name = replaced(tensor.name, ".master", "");
    if (use == Residents::Use::kWeights && !tensor.name.ends_with(".scales"))
      result.facts.parameters += element_count(tensor.shape);
  }
  result.facts.weight_bytes = residents.bytes_for(Residents::Use::kWeights);
  result.facts.cache_bytes = residents.bytes_for(Residents::Use::kCache);
  result.facts.optimizer_bytes = residents.bytes_for(Residents::Use::kOptimizer);
}

}  // namespace

void check_split(const Job& job, const Split& split) {
  const ModelConfig& model = job.model;
  require(model.key_heads % split.tensor == 0,
          "the model has {} heads and {} key-value heads, which do not divide by tensor={}",
          model.heads, model.key_heads, split.tensor);
  require(model.intermediate % split.tensor == 0,
          "the MLP's width of {} does not divide by tensor={}", model.intermediate, split.tensor);
  require(job.batch() % split.data == 0, "the batch of {} does not divide by {}={}", job.batch(),
          split.shards_weights ? "fsdp" : "data", split.data);
}

JobProgram compile_job(const std::shared_ptr<const Job>& job, const Split& split,
                       const ChipConfig& chip, CompileOptions options) {
  const auto compiler = std::make_shared<StepCompiler>(job, split, chip, options);
  JobProgram result = {{}, {job->trains, job->batch(), job->length(), job->steps}, {}};
  Program& whole = result.program;
  std::map<std::int64_t, std::shared_ptr<const Program>> listed;
  std::vector<std::size_t> first_layers;
  for (std::int64_t step = 0; step < job->steps; ++step) {
    first_layers.push_back(whole.layers.size());
    if (step + 1 < job->steps && (step > 0 || job->trains)) {
      whole.layers.push_back({fmt::format("{}.{}", job->trains ? "step" : "token", step + 1),
                              {job->trains ? "Train" : "Decode"}});
      continue;
    }
    const Program& program =
        *(listed[step] = compiler->compile_step(step, whole.layers.size(), false));
    whole.layers = joined(std::move(whole.layers), program.layers);
    whole.hbm_bytes = std::max(whole.hbm_bytes, program.hbm_bytes);
    whole.sharing = program.sharing;
    whole.padding.insert(program.padding.begin(), program.padding.end());
    whole.macs += program.macs * (step + 1 < job->steps ? 1 : job->steps + 1 - std::ssize(listed));
  }
  if (job->steps == 1)
    std::tie(whole.ram, whole.entry, whole.hbm) =
        std::tie(listed[0]->ram, listed[0]->entry, listed[0]->hbm);
  for (std::int64_t step = 0; job->steps > 1 && step < job->steps; ++step) {
    whole.launches.push_back({whole.steps.size(), {}});
    whole.steps.push_back(*(listed.contains(step)
                                ? listed.at(step)
                                : compiler->compile_step(step, first_layers[step], true)));
  }
  list_residents(compiler->residents(), result);
  result.facts.peak_bytes = whole.hbm_bytes;
  result.facts.forward_macs = forward_macs(*job);
  result.facts.last_step_layer = first_layers.back();
  return result;
}

}  // namespace tvp::llm
