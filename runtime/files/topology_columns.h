#pragma once

#include <string>
#include <vector>

#include "runtime/files/topology_file.h"
#include "support/csv.h"

namespace tvp {

// What each column of a topology holds. Whatever reads a row throws InputError.
class TopologyColumns {
 public:
  explicit TopologyColumns(const CsvRow& header);
  // SCALE-Sim's order, for a product or a convolution as the row has sizes.
  static const TopologyColumns& untitled(const CsvRow& row);

  // Whether the header names each size of a product, or of a convolution.
  bool is_complete() const;
  [[noreturn]] void refuse_as_incomplete() const;

  bool has_names() const { return name_column_ != kNoColumn; }
  std::string_view name_in(const CsvRow& row) const { return row.at(name_column_); }
  // The columns of the row's three or seven sizes.
  std::vector<std::size_t> sizes_in(const CsvRow& row) const;
  TopologyLayer layer_in(const CsvRow& row, std::vector<std::string>& notes) const;

 private:
  static constexpr std::size_t kNoColumn = std::string::npos;

  std::size_t column_of(std::string_view meaning) const;
  void read_extra(const CsvRow& row, std::size_t column, TopologyLayer& layer,
                  std::vector<std::string>& notes) const;

  std::vector<std::string> titles_;
  std::vector<std::string_view> meanings_;  // empty for a title that is not known
  std::size_t name_column_ = kNoColumn;
};

}  // namespace tvp
