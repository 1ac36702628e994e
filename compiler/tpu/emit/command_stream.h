#pragma once

#include <map>
#include <span>
#include <vector>

#include "compiler/tpu/emit/scalar_code.h"
#include "models/isa/commands.h"
#include "models/tpu/chip_config.h"
#include "support/bytes.h"

namespace tvp {

// Consecutive queues that always get their commands together, as a core's MXUs do. Each queue
// counts its completed commands in the flag of its own number.
struct Queues {
  int first;
  int count = 1;
};

// A descriptor whose fields are constants, which go into its template, or expressions, which the
// core stores over them.
class Draft {
 public:
  struct Patch {
    std::size_t offset;
    std::size_t bytes;
    Expr value;
  };

  Draft(isa::CommandKind kind, std::size_t bytes, bool is_live);

  template <class Command>
  Command& as() {
    return *reinterpret_cast<Command*>(bytes_.data());
  }
  isa::Header& header() { return as<isa::Header>(); }

  // `field` is a part of this draft.
  template <class Field>
  void set(Field& field, const Expr& value) {
    if (value.is_constant()) {
      field = static_cast<Field>(value.number());
    } else {
      const auto offset = reinterpret_cast<std::byte*>(&field) - bytes_.data();
      patches_.push_back({static_cast<std::size_t>(offset), sizeof field, value});
    }
  }
  // Until the queues have each completed `count` commands.
  void wait(Queues queues, const Expr& count);

  std::span<const std::byte> bytes() { return {bytes_.data(), header().bytes}; }
  const std::vector<Patch>& patches() const { return patches_; }

 private:
  alignas(8) std::array<std::byte, isa::kMaxCommandBytes> bytes_{};
  std::vector<Patch> patches_;
  std::size_t waits_ = 0;
};

// The program that every core runs: code that pushes commands and keeps count of them.
//
// A kernel ends with a sync command that waits for the core's work and then adds one to flag 0 of
// every core. So "kernel k has finished everywhere" is a threshold known at compile time.
class CommandStream {
 public:
  explicit CommandStream(const ChipConfig& chip);

  ScalarCode& code() { return code_; }
  const Expr& core() const { return core_; }

  // One DMA engine each, if there are enough: a load that waits must not hold up a prefetch.
  Queues prefetches() const { return dma(0); }
  Queues loads() const { return dma(1); }
  Queues stores() const { return dma(2); }
  // The fourth, or else that of the stores.
  Queues collectives() const;
  Queues mxus() const;
  static Queues vpu();

  // How many commands the queues have been given so far.
  const Expr& issued(Queues queues) const { return issued_.at(queues.first); }
  void wait_for_all(Draft& draft, Queues queues) const { draft.wait(queues, issued(queues)); }
  void wait_for_kernel(Draft& draft, int kernel) const;

  void begin_layer(std::uint32_t layer) { layer_ = layer; }
  // Gives one command to each of the queues.
  void push(Queues queues, const Draft& blank,
            const std::function<void(int index, Draft&)>& describe);
  void end_kernel(const std::function<void(Draft&)>& add_waits = nullptr);
  // With the waits and the signal that the draft has.
  void emit(int queue, Draft& draft);

  // Numbers in program RAM. Returns their address.
  std::int64_t add_table(const std::vector<std::int64_t>& numbers);
  Expr entry_of(std::int64_t table, const Expr& index) { return code_.load(index * 8 + table); }

  // Gives every SparseCore a command, and counts them as one. Each counts its completed
  // commands in a flag of every core.
  void push_sparse(std::vector<Draft> drafts);
  int sparse_issued() const { return sparse_issued_; }
  void wait_for_sparse(Draft& draft, int count) const;
  int kernel() const { return kernel_; }

  struct Image {
    SharedBytes bytes;
    std::uint64_t entry;
  };
  Image finish();

 private:
  Queues dma(std::uint64_t purpose) const;

  const ChipConfig& chip_;
  ScalarCode code_;
  Expr core_;
  Expr templates_base_;
  std::map<int, Expr> issued_;
  std::vector<std::byte> templates_;
  std::uint32_t layer_ = 0;
  int kernel_ = 0;
  int sparse_issued_ = 0;
};

}  // namespace tvp
