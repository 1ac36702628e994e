#include "compiler/jobs/sparse_job.h"

#include <bit>

#include "compiler/jobs/embedding_size.h"
#include "compiler/jobs/row_shards.h"
#include "compiler/tpu/collectives/collective_program.h"
#include "compiler/tpu/collectives/direct_collectives.h"
#include "compiler/tpu/emit/assemble.h"
#include "compiler/tpu/tasks/sparse_task.h"

namespace tvp {
namespace {

using enum ElementType;

std::uint32_t bits_of(double value) {
  return std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

// All the lookups come first, so that no update waits for the one before it.
class SparseJob {
 public:
  SparseJob(const Target& target, ElementType stored, const Topology* slice)
      : chip_(target.chip),
        stored_(stored),
        slice_(slice),
        stream_(target.chip),
        sparse_(stream_),
        exchange_(stream_, job_.program.hbm_bytes, target.profile) {
    if (slice == nullptr) return;
    job_.program.sharing = sharing_by_chip(*slice);
    rings_.emplace(exchange_, whole_slice(*slice), slice->nodes());
  }

  CompiledJob compile(const std::vector<EmbeddingTable>& tables, std::string* listing) {
    std::vector<TableLookup> lookups;
    for (const EmbeddingTable& table : tables)
      lookups.push_back(slice_ == nullptr ? look_up(table) : look_up_share(table));
    if (slice_ != nullptr) add_up_shares(lookups);
    for (const TableLookup& lookup : lookups) {
      if (lookup.table->update) update(lookup);
    }
    assemble(stream_.finish(), chip_, job_.program, listing);
    return std::move(job_);
  }

 private:
  struct TableLookup {
    const EmbeddingTable* table;
    isa::SparseCommand command = {};
    // On a slice.
    std::int64_t rows_a_chip = 0, bags_a_chip = 0;
    std::optional<std::int64_t> id_counts = std::nullopt;  // a table, by chip
  };

  std::int64_t chips() const { return job_.program.sharing.chips(); }

  std::uint64_t allocate(std::uint64_t bytes) {
    std::uint64_t& used = job_.program.hbm_bytes;
    require_hbm(used + bytes, chip_);
    const std::uint64_t address =
        isa::kHbm + std::exchange(used, std::min(round_up(used + bytes, kKiB), chip_.hbm.size()));
    if (bytes > 0)
      buffers_[address] =
          stream_.code().add_buffer({fmt::format("@{}", buffers_.size()), address, bytes});
    return address;
  }

  // Of buffers from allocate(). An address of 0 stands for one that is left out.
  std::vector<task::Access> accesses(const std::vector<std::uint64_t>& read,
                                     const std::vector<std::uint64_t>& written) const {
    std::vector<task::Access> all;
    for (const bool writes : {false, true}) {
      for (const std::uint64_t address : writes ? written : read) {
        if (buffers_.contains(address)) all.push_back({buffers_.at(address), writes});
      }
    }
    return all;
  }

  std::vector<task::Access> accesses_of(const isa::SparseCommand& command) const {
    const std::vector<std::uint64_t> lists = {command.ids.address, command.offsets.address,
                                              command.weights.address},
                                     bags = {command.bag_rows.address, command.divisors.address};
    if (command.op == isa::SparseOp::kLookup)
      return accesses(joined(lists, {command.table.address}), bags);
    return accesses(joined(lists, bags), {command.table.address, command.states[0].address,
                                          command.states[1].address, command.scratch});
  }

  isa::SparseArray allocate_rows(std::int64_t rows, std::int64_t width) {
    return {allocate(4 * rows * width), 4 * width, kF32, {}};
  }

  // With `rows_a_chip` of 0, a chip has all of them.
  isa::SparseArray place(ProgramTensor& tensor, std::int64_t rows_a_chip) {
    const std::int64_t width = tensor.shape.size() > 1 ? tensor.shape[1] : 1;
    tensor.blocks = {rows_a_chip * width, 0};
    tensor.address = allocate(rows_a_chip > 0 ? rows_a_chip * width * size_of(tensor.stored)
                                              : tensor.stored_bytes());
    return {tensor.address, width * size_of(tensor.stored), tensor.stored, {}};
  }

  isa::SparseArray add_list(const std::string& name, const Tensor& list) {
    job_.inputs[name] = list;
    return place(job_.program.inputs.emplace_back(ProgramTensor{
                     name, list.shape, list.type, list.type, 0, !is_float(list.type)}),
                 slice_ == nullptr ? 0 : list.shape[0] / chips());
  }

  isa::SparseArray add_matrix(const std::string& name, const Matrix& matrix,
                              std::int64_t rows_a_chip, ElementType stored = kF32) {
    ProgramTensor& input = job_.program.inputs.emplace_back(
        ProgramTensor{name, {matrix.rows, matrix.width}, kF32, stored});
    supply(matrix, input, job_);
    return place(input, rows_a_chip);
  }

  isa::SparseArray add_pooled(const EmbeddingTable& table, std::int64_t bags_a_chip) {
    return place(job_.program.outputs.emplace_back(ProgramTensor{
                     table.name_of("pooled"), {table.bag_count(), table.table.width}}),
                 bags_a_chip);
  }

  std::uint32_t add_layer(const std::string& name, const std::string& op, bool is_collective) {
    job_.program.layers.push_back({.name = name, .ops = {op}, .is_collective = is_collective});
    return job_.program.layers.size() - 1;
  }

  void begin_exchange(const std::string& name, const std::string& op,
                      const std::vector<task::Access>& buffers) {
    exchange_.begin(name, add_layer(name, op, true), kF32, false, buffers);
  }

  // On a slice, each chip finds the number of its ids in the table `id_counts`.
  void add_task(const std::string& name, const std::string& op, const isa::SparseCommand& command,
                std::optional<std::int64_t> id_counts) {
    stream_.code().scope([&] {
      sparse_.add(
          {name, add_layer(name, op, false), command, accesses_of(command), false,
           id_counts ? std::optional(own_entry(stream_.code(), *id_counts)) : std::nullopt});
    });
  }

  TableLookup start(TableLookup lookup, const Tensor& ids, const Tensor& offsets,
                    const std::optional<Tensor>& weights) {
    const EmbeddingTable& table = *lookup.table;
    isa::SparseCommand& command = lookup.command;
    command.width = table.table.width;
    command.id_count = ids.shape[0] / chips();
    command.bag_count = offsets.shape[0] / chips();
    command.table = add_matrix(table.name_of("table"), table.table, lookup.rows_a_chip, stored_);
    command.ids = add_list(table.name_of("ids"), ids);
    command.offsets = add_list(table.name_of("offsets"), offsets);
    if (weights) command.weights = add_list(table.name_of("weights"), *weights);
    add_task(table.name_of("lookup"), "EmbeddingBag", command, lookup.id_counts);
    return lookup;
  }

  TableLookup look_up(const EmbeddingTable& table) {
    TableLookup lookup = {&table};
    lookup.command.combiner = table.combiner;
    lookup.command.table_rows = table.table.rows;
    lookup.command.bag_rows = add_pooled(table, 0);
    if (table.update && table.combiner != isa::Combiner::kSum)
      lookup.command.divisors = allocate_rows(table.bag_count(), 1);
    return start(lookup, table.ids.values(), table.offsets.values(),
                 table.weights ? std::optional(table.weights->values()) : std::nullopt);
  }

  TableLookup look_up_share(const EmbeddingTable& table) {
    const RowShards shards = shard_rows(table, chips());
    Shape id_counts;
    for (const Sharing::Ranks& ranks : job_.program.sharing.ranks)
      id_counts.push_back(shards.id_counts[ranks[0]]);
    TableLookup lookup = {
        &table, {}, shards.rows_a_chip, shards.bags_a_chip, stream_.code().add_table(id_counts)};
    lookup.command.table_rows = shards.rows_a_chip;
    lookup.command.bag_rows = allocate_rows(chips() * shards.bags_a_chip, table.table.width);
    return start(lookup, shards.ids, shards.offsets, shards.weights);
  }

  // The sum over chips is one more lookup, in what has arrived.
  void add_up_shares(const std::vector<TableLookup>& lookups) {
    std::vector<Shuffle> shuffles;
    std::vector<std::uint64_t> sent, received;
    for (const TableLookup& lookup : lookups) {
      const std::int64_t block = lookup.bags_a_chip * lookup.command.width;
      shuffles.push_back(
          {static_cast<std::int64_t>(sent.emplace_back(lookup.command.bag_rows.address)),
           static_cast<std::int64_t>(received.emplace_back(allocate(4 * chips() * block))), block,
           block});
    }
    begin_exchange("exchange", "AllToAll", accesses(sent, received));
    GroupExchange(exchange_, {slice_->working_nodes()}, slice_->nodes()).all_to_all(shuffles);
    exchange_.end();
    for (std::size_t i = 0; i < lookups.size(); ++i) {
      const TableLookup& lookup = lookups[i];
      isa::SparseCommand sum = {};
      sum.width = lookup.command.width;
      sum.table_rows = sum.id_count = lookup.command.bag_count;
      sum.bag_count = lookup.bags_a_chip;
      sum.table = {
          static_cast<std::uint64_t>(shuffles[i].result), 4 * std::int64_t{sum.width}, kF32, {}};
      Shape ids(sum.id_count);
      for (std::int64_t id = 0; id < sum.id_count; ++id)
        ids[id] = id % chips() * sum.bag_count + id / chips();
      sum.ids = {allocate(8 * ids.size()), 8, kI64, {}};
      job_.program.hbm.push_back({sum.ids.address, SharedBytes::adopt(std::move(ids))});
      sum.bag_rows = add_pooled(*lookup.table, lookup.bags_a_chip);
      add_task(lookup.table->name_of("sum"), "EmbeddingBag", sum, std::nullopt);
    }
  }

  isa::SparseArray gather_gradients(const TableLookup& lookup, const isa::SparseArray& own) {
    const isa::SparseArray all = allocate_rows(lookup.command.bag_count, lookup.command.width);
    begin_exchange(lookup.table->name_of("gradient"), "AllGather",
                   accesses({own.address}, {all.address}));
    rings_->all_gather(static_cast<std::int64_t>(own.address),
                       static_cast<std::int64_t>(all.address),
                       lookup.bags_a_chip * lookup.command.width);
    exchange_.end();
    return all;
  }

  void update(const TableLookup& lookup) {
    const EmbeddingTable& table = *lookup.table;
    const auto& [gradient, optimizer, rate, epsilon, beta1, beta2, step, states] = *table.update;
    isa::SparseCommand command = lookup.command;
    command.op = isa::SparseOp::kUpdate;
    command.optimizer = optimizer;
    command.bag_rows = add_matrix(table.name_of("gradient"), gradient, lookup.bags_a_chip);
    if (slice_ != nullptr) command.bag_rows = gather_gradients(lookup, command.bag_rows);
    for (std::size_t i = 0; i < states.size(); ++i)
      command.states.at(i) =
          add_matrix(table.name_of(state_names(optimizer)[i]), states[i], lookup.rows_a_chip);
    command.scratch = allocate(chip_.sparsecore.count * isa::kSortBytesPerId * command.id_count);

    command.learning_rate = bits_of(table.update->step_size());
    command.epsilon = bits_of(epsilon);
    command.one_minus_beta1 = bits_of(1 - beta1);
    command.one_minus_beta2 = bits_of(1 - beta2);
    add_task(table.name_of("update"),
             std::array{"SGD", "Adagrad", "Adam"}.at(static_cast<std::size_t>(optimizer)), command,
             lookup.id_counts);
  }

  const ChipConfig& chip_;
  ElementType stored_;
  const Topology* slice_;
  CompiledJob job_;
  CommandStream stream_;
  SparseTasks sparse_;
  ExchangeStream exchange_;
  std::optional<RingCollectives> rings_;
  std::map<std::uint64_t, int> buffers_;  // by address
};

}  // namespace

void supply(const Matrix& matrix, ProgramTensor& input, CompiledJob& job) {
  if (matrix.given) {
    job.inputs[input.name] = matrix.given->values();
  } else {
    input.generated = matrix.generated(input.stored);
  }
}

CompiledJob compile_for_sparsecores(const std::vector<EmbeddingTable>& tables, const Target& target,
                                    const CompileOptions& options) {
  return SparseJob(target, options.precision == Precision::kBf16 ? kBf16 : kF32,
                   options.slice == nullptr ? nullptr : &options.slice->topology)
      .compile(tables, options.listing);
}

}  // namespace tvp
