#pragma once

#include <map>
#include <utility>

#include "compiler/frontends/llm/split.h"
#include "compiler/passes/module.h"
#include "compiler/program/program.h"

namespace tvp::llm {

// The tensors that stay in HBM from one step's program to the next.
class Residents {
 public:
  enum class Use : std::uint8_t { kWeights, kCache, kOptimizer, kOther };

  struct Resident {
    ProgramTensor tensor;  // the whole, with the blocks that chips share
    Use use = Use::kOther;
    // What the host puts there, unless that is generated, or the steps write it first.
    std::function<Tensor()> contents = nullptr;
    bool is_output = false;
  };

  explicit Residents(const Split& split) : split_(split) {}

  // An input of the graph. The tensor gets its address when its name is first seen.
  Value input(Graph& graph, Resident resident);
  // Of the inputs that were made since the last call.
  Shardings take_shardings() { return std::exchange(shardings_, {}); }

  const std::vector<Resident>& all() const { return residents_; }
  // On one chip.
  std::uint64_t bytes() const { return bytes_; }
  std::uint64_t bytes_for(Use use) const;

 private:
  std::uint64_t own_bytes(const Resident& resident) const;

  Split split_;
  Shardings shardings_;
  std::vector<Resident> residents_;
  std::map<std::string, std::uint64_t> addresses_;
  std::uint64_t bytes_ = 0;
};

// Makes sure that the graph computes what write_into() has returned.
void keep_written(const Value& written);

}  // namespace tvp::llm
