#pragma once

#include <filesystem>
#include <map>

#include "compiler/data/tensor.h"
#include "compiler/frontends/llm/weight_specs.h"

namespace tvp::llm {

// The safetensors files of a folder. They are mapped, and not read. All here throws InputError.
class Checkpoint {
 public:
  Checkpoint() = default;
  // `named` is the config's `transformers_weights`, or empty.
  explicit Checkpoint(const std::filesystem::path& folder, const std::string& named = "");

  bool is_empty() const { return entries_.empty(); }
  // Makes one weight of the embedding table and the head, whichever of them it has. Returns false,
  // and keeps both, if their values differ.
  bool tie_head();
  // It must have these weights, and no others that could change a logit.
  void require_exactly(const WeightSpecs& specs) const;
  Tensor weight(const std::string& name, const Shape& shape) const;

 private:
  struct Entry {
    std::string file, dtype;
    Shape shape;
    SharedBytes bytes;
  };

  void add_entries(const std::string& file, const SharedBytes& contents);

  std::string folder_;
  std::map<std::string, Entry> entries_;
};

}  // namespace tvp::llm
