#include "compiler/tpu/tasks/sparse_emitter.h"

#include <algorithm>

namespace tvp {
namespace {

// Below this, a part would spend most of its time filling the pipeline.
constexpr std::uint64_t kSmallestPartBytes = 128 * kKiB;

isa::SparseCommand columns_of(isa::SparseCommand command, std::uint64_t first, std::uint64_t most) {
  command.width = std::min(most, command.width - first);
  for (isa::SparseArray* rows :
       {&command.table, &command.bag_rows, &command.states[0], &command.states[1]}) {
    if (rows->address != 0) rows->address += first * size_of(rows->type);
  }
  return command;
}

}  // namespace

void SparseEmitter::emit(const isa::SparseCommand& whole, After after, bool is_live,
                         const std::optional<Expr>& id_count) {
  const std::uint64_t step = std::bit_floor(config_.widest_row());
  for (std::uint64_t column = 0; column < whole.width; column += step) {
    isa::SparseCommand command = columns_of(whole, column, step);
    const std::uint64_t bytes = (std::uint64_t{command.id_count} + command.bag_count) *
                                command.width * size_of(command.table.type);
    command.parts = std::clamp<std::uint64_t>(bytes / kSmallestPartBytes, 1, config_.count);
    std::vector<Draft> drafts(config_.count, {isa::CommandKind::kSparse, sizeof command, is_live});
    for (; command.part < command.parts; ++command.part, next_ = (next_ + 1) % config_.count) {
      Draft& draft = drafts[next_];
      command.header = draft.header();
      if (whole.scratch != 0)
        command.scratch = whole.scratch + next_ * isa::kSortBytesPerId * whole.id_count;
      draft.as<isa::SparseCommand>() = command;
      if (id_count) draft.set(draft.as<isa::SparseCommand>().id_count, *id_count);
      stream_.wait_for_kernel(draft, after.kernel);
      stream_.wait_for_sparse(draft, after.sparse_count);
    }
    stream_.push_sparse(std::move(drafts));
  }
}

void SparseEmitter::emit(const Lookup& lookup, std::vector<Array>& arrays) {
  After after = {lookup.after_kernel};
  const auto array_of = [&](const Lookup::Operand& operand) -> isa::SparseArray {
    if (operand.array < 0) return {};
    const Array& array = arrays[operand.array];
    after.sparse_count = std::max(after.sparse_count, array.sparse_count);
    return {array.address + operand.offset * size_of(array.type),
            operand.stride * size_of(array.type),
            array.type,
            {}};
  };
  isa::SparseCommand command{};
  command.combiner = lookup.combiner;
  command.wraps = 1;
  command.width = lookup.width;
  command.table_rows = lookup.table_rows;
  command.id_count = lookup.ids_count;
  command.bag_count = lookup.bags;
  command.table = array_of(lookup.table);
  command.ids = array_of(lookup.ids);
  command.weights = array_of(lookup.weights);
  command.bag_rows = array_of({lookup.result, 0, lookup.width});
  emit(command, after, lookup.is_live);
  arrays[lookup.result].sparse_count = stream_.sparse_issued();
}

}  // namespace tvp
