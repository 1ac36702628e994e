#include "software/embedding/job_compiler.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "models/isa/address_map.h"
#include "software/compiler/sparse_emitter.h"
#include "software/embedding/ragged_bags.h"
#include "software/graph/ops.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

using enum ElementType;

// A larger matrix that is made on touch gives only the rows that the ids name.
constexpr std::uint64_t kLargestWholeOutput = 256 * kMiB;

ElementType table_type(const CompileOptions& options) {
  return options.precision == Precision::kBf16 ? kBf16 : kF32;
}

void supply(const Matrix& matrix, ProgramTensor& input, CompiledJob& job) {
  if (matrix.given) {
    job.inputs[input.name] = *matrix.given;
  } else {
    input.generated = matrix.generated(input.stored);
  }
}

std::uint32_t bits_of(double value) {
  return std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

// All the lookups come first, so that no update waits for the one before it.
class SparseJob {
 public:
  SparseJob(const ChipConfig& chip, ElementType stored)
      : chip_(chip), stored_(stored), stream_(chip), emitter_(stream_, chip) {}

  CompiledJob compile(const std::vector<EmbeddingTable>& tables) {
    std::vector<std::pair<isa::SparseCommand, int>> lookups;
    for (const EmbeddingTable& table : tables) {
      const isa::SparseCommand lookup = look_up(table);
      lookups.emplace_back(lookup, stream_.sparse_issued());
    }
    for (std::size_t i = 0; i < tables.size(); ++i) {
      if (tables[i].update) update(tables[i], lookups[i].first, lookups[i].second);
    }
    const CommandStream::Image image = stream_.finish();
    job_.program.ram = image.bytes;
    job_.program.entry = image.entry;
    return std::move(job_);
  }

 private:
  std::uint64_t allocate(std::uint64_t bytes) {
    std::uint64_t& used = job_.program.hbm_bytes;
    require(fits(used, bytes, chip_.hbm.size()),
            "the job does not fit in HBM: it needs at least {}, and the platform has {}",
            format_bytes(used + bytes), format_bytes(chip_.hbm.size()));
    return isa::kHbm +
           std::exchange(used, std::min(round_up(used + bytes, kKiB), chip_.hbm.size()));
  }

  isa::SparseArray place(std::vector<ProgramTensor>& list, ProgramTensor tensor) {
    tensor.address = allocate(tensor.stored_bytes());
    list.push_back(tensor);
    return {tensor.address,
            (tensor.shape.size() > 1 ? tensor.shape[1] : 1) * size_of(tensor.stored),
            tensor.stored,
            {}};
  }
  isa::SparseArray add_list(const std::string& name, const Tensor& list) {
    job_.inputs[name] = list;
    return place(job_.program.inputs,
                 {name, list.shape, list.type, list.type, 0, !is_float(list.type)});
  }
  isa::SparseArray add_matrix(const std::string& name, const Matrix& matrix,
                              ElementType stored = kF32) {
    const isa::SparseArray array =
        place(job_.program.inputs, {name, {matrix.rows, matrix.width}, kF32, stored});
    supply(matrix, job_.program.inputs.back(), job_);
    return array;
  }

  void emit(const EmbeddingTable& table, const std::string& what, const std::string& op,
            const isa::SparseCommand& command, int after) {
    stream_.begin_layer(job_.program.layers.size());
    job_.program.layers.push_back({table.name_of(what), {op}});
    emitter_.emit(command, {.sparse_count = after}, false);
  }

  isa::SparseCommand look_up(const EmbeddingTable& table) {
    isa::SparseCommand command{};
    command.combiner = table.combiner;
    command.width = table.table.width;
    command.table_rows = table.table.rows;
    command.id_count = table.id_count();
    command.bag_count = table.bag_count();
    command.table = add_matrix(table.name_of("table"), table.table, stored_);
    command.ids = add_list(table.name_of("ids"), table.ids);
    command.offsets = add_list(table.name_of("offsets"), table.offsets);
    if (table.weights) command.weights = add_list(table.name_of("weights"), *table.weights);
    command.bag_rows = place(job_.program.outputs,
                             {table.name_of("pooled"), {table.bag_count(), table.table.width}});
    if (table.update && table.combiner != isa::Combiner::kSum)
      command.divisors = {allocate(4 * table.bag_count()), 4, kF32, {}};
    emit(table, "lookup", "EmbeddingBag", command, 0);
    return command;
  }

  void update(const EmbeddingTable& table, isa::SparseCommand command, int after) {
    require(stored_ == kF32, "an update needs a float32 table; leave --precision out");
    const auto& [gradient, optimizer, rate, epsilon, beta1, beta2, step, states] = *table.update;
    command.op = isa::SparseOp::kUpdate;
    command.optimizer = optimizer;
    command.bag_rows = add_matrix(table.name_of("gradient"), gradient);
    for (std::size_t i = 0; i < states.size(); ++i)
      command.states.at(i) = add_matrix(table.name_of(state_names(optimizer)[i]), states[i]);
    command.scratch = allocate(chip_.sparsecore.count * isa::kSortBytesPerId * command.id_count);
    const auto steps = static_cast<double>(step);
    const double correction = std::sqrt(1 - std::pow(beta2, steps)) / (1 - std::pow(beta1, steps));
    command.learning_rate = bits_of(optimizer == isa::Optimizer::kAdam ? rate * correction : rate);
    command.epsilon = bits_of(epsilon);
    command.one_minus_beta1 = bits_of(1 - beta1);
    command.one_minus_beta2 = bits_of(1 - beta2);
    emit(table, "update",
         std::array{"SGD", "Adagrad", "Adam"}.at(static_cast<std::size_t>(optimizer)), command,
         after);
  }

  const ChipConfig& chip_;
  ElementType stored_;
  CommandStream stream_;
  SparseEmitter emitter_;
  CompiledJob job_;
};

CompiledJob compile_for_tensor_cores(const std::vector<EmbeddingTable>& tables,
                                     const ChipConfig& chip, const CompileOptions& options) {
  Graph graph;
  CompiledJob job;
  const auto add_list = [&](const std::string& name, const Tensor& list) {
    job.inputs[name] = list;
    Value value = graph.input(name, list.type, list.shape);
    value.node->is_precise = true;
    return value;
  };
  for (const EmbeddingTable& table : tables) {
    require(!table.update,
            "an update needs SparseCores, since a DMA cannot sort or scatter; set "
            "sparsecore.count, or leave the gradient out");
    const Value rows =
        graph.input(table.name_of("table"), kF32, {table.table.rows, table.table.width});
    const Value ids = add_list(table.name_of("ids"), table.ids);
    std::optional<Value> weights;
    if (table.weights) weights = add_list(table.name_of("weights"), *table.weights);
    graph.begin_origin({table.name_of("lookup"), "EmbeddingBag"});
    const Value pooled =
        pool_ragged_bags(rows, ids, table.offsets.integers(), weights, table.combiner);
    graph.add_output(table.name_of("pooled"), pooled);
  }
  job.program = compile(graph, chip, options);
  for (const EmbeddingTable& table : tables)
    supply(table.table,
           *std::ranges::find(job.program.inputs, table.name_of("table"), &ProgramTensor::name),
           job);
  return job;
}

// The host reads it back from where it was loaded.
void give_back(const std::string& name, const EmbeddingTable& table, Program& program) {
  ProgramTensor output = *std::ranges::find(program.inputs, name, &ProgramTensor::name);
  if (output.generated && output.stored_bytes() > kLargestWholeOutput &&
      name != table.name_of("gradient")) {
    output.name += "_rows";
    output.picked_rows = table.ids.integers();
    std::ranges::sort(output.picked_rows);
    output.picked_rows.erase(std::ranges::unique(output.picked_rows).begin(),
                             output.picked_rows.end());
    output.shape[0] = std::ssize(output.picked_rows);
  }
  if (std::ranges::count(program.outputs, output.name, &ProgramTensor::name) == 0)
    program.outputs.push_back(std::move(output));
}

}  // namespace

CompiledJob compile_job(const std::vector<EmbeddingTable>& tables,
                        const std::vector<std::string>& dumped, const ChipConfig& chip,
                        const CompileOptions& options) {
  CompiledJob job = chip.sparsecore.count > 0 ? SparseJob(chip, table_type(options)).compile(tables)
                                              : compile_for_tensor_cores(tables, chip, options);
  for (const EmbeddingTable& table : tables) {
    if (table.update) give_back(table.name_of("table"), table, job.program);
  }
  std::vector<std::string> names;
  for (const ProgramTensor& input : job.program.inputs) names.push_back(input.name);
  for (const std::string& name : dumped) {
    require(std::ranges::count(names, name) > 0,
            "--dump-tensor: there is no '{}'; the nearest is '{}'", name,
            nearest_name(name, names));
    const std::string last_part = name.substr(name.rfind('.') + 1);
    give_back(
        name,
        *std::ranges::find(tables, name,
                           [&](const EmbeddingTable& table) { return table.name_of(last_part); }),
        job.program);
  }
  return job;
}

}  // namespace tvp
