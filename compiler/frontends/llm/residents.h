#pragma once

#include <map>

#include "compiler/ir/tensor/graph.h"
#include "compiler/program/program.h"

namespace tvp::llm {

// The tensors that stay in HBM from one step's program to the next.
class Residents {
 public:
  enum class Use : std::uint8_t { kWeights, kCache, kOptimizer, kOther };

  struct Resident {
    ProgramTensor tensor;  // the whole, with the blocks that chips share
    Shape own_shape;       // on one chip
    Use use = Use::kOther;
    // What the host puts there, unless that is generated, or the steps write it first.
    std::function<Tensor()> contents = nullptr;
    bool is_output = false;
  };

  // An input of the graph. The tensor gets its address when its name is first seen.
  Value input(Graph& graph, Resident resident);

  const std::vector<Resident>& all() const { return residents_; }
  std::uint64_t bytes() const { return bytes_; }
  std::uint64_t bytes_for(Use use) const;

 private:
  std::vector<Resident> residents_;
  std::map<std::string, std::uint64_t> addresses_;
  std::uint64_t bytes_ = 0;
};

// Makes sure that the graph computes what write_into() has returned.
void keep_written(const Value& written);

}  // namespace tvp::llm
