#include "testbench/vector_files.h"

#include <fmt/format.h>

#include <iterator>
#include <ostream>

#include "support/text.h"

namespace tvp::cosim {
namespace {

constexpr int kFormat = 1;
constexpr std::size_t kMostBytes = 256 * kMiB;

template <class T>
void append_lines(std::string& text, const std::vector<T>& values, std::size_t per_line) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    fmt::format_to(std::back_inserter(text), "{:0{}x}{}", values[i], 2 * sizeof(T),
                   (i + 1) % per_line == 0 ? '\n' : ' ');
  }
}

}  // namespace

void VectorFiles::add(const Fold& fold) {
  if (weights_.size() + operands_.size() + sums_.size() + expected_.size() > kMostBytes) {
    ++left_out_;
    return;
  }
  Fold whole;
  whole.is_int8 = fold.is_int8;
  whole.depth = rows_;
  whole.width = cols_;
  whole.weights = padded_weights(fold, rows_, cols_);
  append_lines(weights_, whole.weights, cols_);
  for (std::size_t row = 0; row < fold.rows(); ++row) {
    whole.operands = padded_operands(fold, row, rows_, rules_);
    whole.sums = std::make_shared<Sums>(padded_sums(fold, row, cols_));
    append_lines(operands_, whole.operands, rows_);
    append_lines(sums_, *whole.sums, cols_);
    append_lines(expected_, model_results(whole, rules_, 0, 1), cols_);
  }
  folds_ += fmt::format("{:08x} {:08x}\n", fold.rows(), fold.is_int8 ? 1 : 0);
  ++fold_count_;
  row_count_ += fold.rows();
}

void VectorFiles::stage(const std::filesystem::path& folder, OutputFiles& files,
                        std::vector<std::string>& notes) const {
  const auto add_file = [&](const char* name, const std::string& text) {
    files.add(folder / name, [&](std::ostream& out) { out << text; });
  };
  std::string sizes;
  for (const auto& [name, value] : {std::pair<const char*, std::size_t>{"Format", kFormat},
                                    {"Rows", rows_},
                                    {"Cols", cols_},
                                    {"Folds", fold_count_},
                                    {"InputRows", row_count_}}) {
    sizes += fmt::format("localparam int {} = {};\n", name, value);
  }
  add_file("sizes.svh", sizes);
  add_file("folds.hex", folds_);
  add_file("weights.hex", weights_);
  add_file("rows.hex", operands_);
  add_file("sums.hex", sums_);
  add_file("expected.hex", expected_);
  if (left_out_ > 0) {
    notes.push_back(fmt::format("the vectors end after {} of {} folds, since they have passed {}",
                                fold_count_, fold_count_ + left_out_, format_bytes(kMostBytes)));
  }
}

}  // namespace tvp::cosim
