#pragma once

#include <span>
#include <vector>

#include "compiler/ir/scalar/expr.h"
#include "models/isa/commands.h"

namespace tvp::task {

// Until flags [flag, flag + span) have all reached `threshold`.
struct Wait {
  int flag;
  int span;
  Expr threshold;
};

// A command's descriptor in the making. Its constant fields go into a template. The scalar core
// stores the others over a copy of that, each time that it pushes the command.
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
    return *reinterpret_cast<Command*>(words_.data());
  }
  isa::Header& header() { return as<isa::Header>(); }
  const isa::Header& header() const { return *reinterpret_cast<const isa::Header*>(words_.data()); }

  // `field` is a part of this draft.
  template <class Field>
  void set(Field& field, const Expr& value) {
    if (value.is_constant()) {
      field = static_cast<Field>(value.number());
    } else {
      const auto offset = reinterpret_cast<const std::byte*>(&field) - bytes().data();
      patches_.push_back({static_cast<std::size_t>(offset), sizeof field, value});
    }
  }

  // Two waits on the same flags become one.
  void wait(const Wait& wait);
  void wait(int flag, const Expr& threshold) { wait({flag, 1, threshold}); }

  std::span<const std::byte> bytes() const {
    return std::as_bytes(std::span(words_)).first(header().bytes);
  }
  const std::vector<Patch>& patches() const { return patches_; }
  const std::vector<Wait>& waits() const { return waits_; }

 private:
  std::vector<std::uint64_t> words_;
  std::vector<Patch> patches_;
  std::vector<Wait> waits_;
};

}  // namespace tvp::task
