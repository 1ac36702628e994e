#include "compiler/ir/task/builder.h"

#include <utility>

#include "models/isa/address_map.h"

namespace tvp::task {

Builder::Builder(std::int64_t cores, std::int64_t reserved_variables) : open_(1) {
  program_.cores = cores;
  program_.variable_count = reserved_variables;
}

Block Builder::close_block() {
  Block block = std::move(open_.back());
  open_.pop_back();
  block.shrink_to_fit();  // a large program has hundreds of thousands
  return block;
}

Block Builder::block_of(const Body& body) {
  open_.emplace_back();
  if (body) body();
  return close_block();
}

void Builder::scope(const Body& body) { add(Scope{block_of(body)}); }

Expr Builder::variable(const Expr& initial) {
  Expr result = Expr::variable(program_.variable_count++);
  declare(result, initial);
  return result;
}

Expr Builder::let(const Expr& value) {
  return value.is_constant() || value.is_variable() ? value : variable(value);
}

Expr Builder::load(const Expr& address, std::size_t bytes) {
  Expr result = Expr::variable(program_.variable_count++);
  add(Load{result, address, bytes});
  return result;
}

void Builder::loop(const Expr& begin, const Expr& end,
                   const std::function<void(const Expr&)>& body) {
  scope([&] {
    if (begin.is_constant() && end.is(begin.number() + 1)) return body(begin);
    For statement = {Expr::variable(program_.variable_count++), begin, let(end), {}};
    statement.body = block_of([&] { body(statement.index); });
    add(std::move(statement));
  });
}

void Builder::when_zero(const Expr& value, const Body& body, const Body& otherwise) {
  if (value.is_constant()) return scope(value.is(0) ? body : otherwise);
  add(If{value, block_of(body), block_of(otherwise)});
}

int Builder::begin_task(std::string name, std::uint32_t layer) {
  program_.tasks.push_back({std::move(name), layer});
  open_.emplace_back();
  return static_cast<int>(program_.tasks.size()) - 1;
}

void Builder::end_task(std::optional<Wait> done) {
  program_.tasks.back().done = std::move(done);
  add(Task{static_cast<int>(program_.tasks.size()) - 1, close_block()});
}

int Builder::add_buffer(Buffer buffer) {
  program_.buffers.push_back(std::move(buffer));
  return static_cast<int>(program_.buffers.size()) - 1;
}

std::int64_t Builder::add_table(const std::vector<std::int64_t>& numbers) {
  std::vector<std::int64_t>& tables = program_.tables;
  const auto address = static_cast<std::int64_t>(isa::kProgramRam + 8 * tables.size());
  tables.insert(tables.end(), numbers.begin(), numbers.end());
  return address;
}

void Builder::count_commands_of(Queues queues) {
  if (!program_.issued.contains(queues)) program_.issued[queues] = variable(0);
}

void Builder::push(Push push) {
  const Queues queues = push.queues;
  const bool is_counted = push.is_counted;
  for (int i = 0; is_counted && i < queues.count; ++i)
    push.drafts[i].header().signal = {static_cast<std::uint8_t>(queues.first + i), isa::kOwnCore, 0,
                                      1};
  add(std::move(push));
  if (is_counted) assign(program_.issued.at(queues), program_.issued.at(queues) + 1);
}

TaskProgram Builder::finish() {
  program_.body = close_block();
  return std::move(program_);
}

}  // namespace tvp::task
