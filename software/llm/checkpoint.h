#pragma once

#include <filesystem>
#include <map>

#include "software/graph/tensor.h"

namespace tvp::llm {

// The safetensors files of a folder. They are mapped, and not read. All here throws InputError.
class Checkpoint {
 public:
  Checkpoint() = default;
  explicit Checkpoint(const std::filesystem::path& folder);

  bool is_empty() const { return entries_.empty(); }
  // Whether it has a head that is no copy of the embedding table.
  bool has_own_head() const;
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
