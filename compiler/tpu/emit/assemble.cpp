#include "compiler/tpu/emit/assemble.h"

#include "compiler/ir/task/text.h"
#include "compiler/ir/task/verify.h"
#include "compiler/tpu/emit/find_dependencies.h"
#include "compiler/tpu/emit/insert_waits.h"
#include "compiler/tpu/emit/scalar_code.h"
#include "models/isa/address_map.h"
#include "models/isa/registers.h"
#include "support/input_error.h"
#include "support/match.h"
#include "support/text.h"

namespace tvp {
namespace {

// Program RAM holds the tables, then a template for each command, and then the code.
class ImageWriter {
 public:
  ImageWriter(task::TaskProgram& tasks, Program& program)
      : tasks_(tasks),
        program_(program),
        code_(tasks.variable_count + 2),
        ram_base_(Expr::variable(tasks.variable_count)) {}

  void write() {
    append(std::as_bytes(std::span(tasks_.tables)));
    if (tasks_.may_have_spare_cores) halt_spare_cores();
    write(task::Declare{ram_base_, isa::kProgramRam});
    write(tasks_.body);
    halt();
    program_.entry = isa::kProgramRam + ram_.size();
    append(std::as_bytes(std::span(code_.words())));
    program_.ram = SharedBytes::adopt(std::move(ram_));
  }

 private:
  void halt() { code_.store(isa::kCoreRegisters + isa::kHalt.offset, 0); }

  void halt_spare_cores() {
    code_.scope([&] {
      const Expr core = Expr::variable(tasks_.variable_count + 1);
      code_.declare(core);
      code_.load(core, isa::kCoreRegisters + isa::kCoreId.offset, 8);
      code_.if_zero(core / tasks_.cores, [] {}, [&] { halt(); }, false);
    });
  }

  void append(std::span<const std::byte> bytes) {
    ram_.insert(ram_.end(), bytes.begin(), bytes.end());
  }

  void write(task::Block& block) {
    code_.scope([&] {
      for (task::Statement& statement : block)
        match(statement.kind, [&](auto& kind) { write(kind); });
    });
  }

  void write(const task::Declare& declare) {
    code_.declare(declare.variable);
    code_.assign(declare.variable, declare.value);
  }
  void write(const task::Assign& assign) { code_.assign(assign.variable, assign.value); }
  void write(const task::Load& load) {
    code_.declare(load.variable);
    code_.load(load.variable, load.address, load.bytes);
  }
  void write(const task::Store& store) { code_.store(store.address, store.value); }
  void write(task::Scope& scope) { write(scope.body); }
  void write(const task::Turn& /*turn*/) { throw VerifyError("a turn is left without waits"); }
  void write(const task::Drain& /*drain*/) { throw VerifyError("a drain is left without waits"); }

  // A plain jump reaches across any block inside a task. A block of whole tasks may need a long
  // one.
  void write(task::For& loop) {
    code_.scope([&] {
      write(task::Declare{loop.index, loop.begin});
      const auto body = [&] {
        write(loop.body);
        code_.assign(loop.index, loop.index + 1);
      };
      code_.while_less(loop.index, loop.end, body, !is_in_task_);
    });
  }
  void write(task::If& branch) {
    ScalarCode::Body otherwise;
    if (!branch.otherwise.empty()) otherwise = [&] { write(branch.otherwise); };
    code_.if_zero(branch.value, [&] { write(branch.if_zero); }, otherwise, !is_in_task_);
  }

  void write(task::Task& task) {
    layer_ = tasks_.tasks[task.number].layer;
    is_in_task_ = true;
    write(task.body);
    is_in_task_ = false;
    task.body = task::Block();  // the image of a large program grows into the room that this leaves
  }

  // The issue port copies a template to its stage, where the core stores the fields that vary.
  void write(const task::Push& push) {
    for (int queue = push.queues.first; task::Draft draft : push.drafts) {
      isa::Header& header = draft.header();
      header.layer = layer_;
      verify_that(draft.waits().size() <= isa::kMaxWaits, "a command needs {} waits",
                  draft.waits().size());
      for (std::size_t i = 0; i < draft.waits().size(); ++i) {
        const auto& [flag, span, threshold] = draft.waits()[i];
        header.waits[i] = {static_cast<std::uint8_t>(flag), static_cast<std::uint8_t>(span), 0, 0};
        draft.set(header.waits[i].threshold, threshold);
      }
      code_.store(isa::kIssuePort + isa::kFetch.offset, ram_base_ + std::ssize(ram_));
      program_.layer_fields.push_back(ram_.size() + offsetof(isa::Header, layer));
      append(draft.bytes());
      for (const task::Draft::Patch& patch : draft.patches())
        code_.store(isa::kIssuePort + isa::kStageOffset + patch.offset, patch.value, patch.bytes);
      code_.store(isa::kIssuePort + isa::kPush.offset, queue++);
    }
  }

  task::TaskProgram& tasks_;
  Program& program_;
  ScalarCode code_;
  Expr ram_base_;
  std::vector<std::byte> ram_;
  std::uint32_t layer_ = 0;
  bool is_in_task_ = false;
};

}  // namespace

void assemble(task::TaskProgram tasks, const ChipConfig& chip, Program& program,
              std::string* listing) {
  tasks.body.push_back({task::Drain{}});
  find_dependencies(tasks);
  verify(tasks);
  if (listing != nullptr) *listing += "tasks\n" + to_string(tasks);
  insert_waits(tasks);
  ImageWriter(tasks, program).write();
  require(program.ram.size() <= chip.scalar.ram_size,
          "the program takes {}, and scalar.ram_size is {}", format_bytes(program.ram.size()),
          format_bytes(chip.scalar.ram_size));
}

}  // namespace tvp
