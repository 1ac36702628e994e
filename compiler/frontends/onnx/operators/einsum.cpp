#include "compiler/frontends/onnx/operators/einsum.h"

#include <algorithm>
#include <cctype>

#include "compiler/ir/tensor/ops.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp::onnx {
namespace {

// One label an axis. The axes under an ellipsis are labelled 1, 2, ... from the right.
struct Term {
  Value value;
  std::string labels;
};

bool has(const std::string& labels, char label) { return labels.find(label) != std::string::npos; }

std::string spelt_out(std::string labels, int ellipsis_axes) {
  const std::size_t at = labels.find("...");
  if (at != std::string::npos) labels.erase(at, 3);
  require(std::ranges::all_of(labels, [](unsigned char c) { return std::isalpha(c) != 0; }),
          "the equation may hold only letters, and one '...' a term");
  for (int i = 1; at != std::string::npos && i <= ellipsis_axes; ++i)
    labels.insert(at, 1, static_cast<char>(i));
  return labels;
}

// Has one axis for each of `labels`: of size 1 if the term lacks it, and the diagonal if it
// repeats.
Value aligned(const Term& term, const std::string& labels) {
  View view = {Shape(labels.size(), 1), Shape(labels.size()), term.value.view.offset};
  for (std::size_t axis = 0; axis < term.labels.size(); ++axis) {
    const std::size_t to = labels.find(term.labels[axis]);
    const std::int64_t size = term.value.shape()[axis];
    require(term.labels.find(term.labels[axis]) == axis || view.shape[to] == size,
            "a diagonal's axes differ in size");
    view.shape[to] = size;
    view.strides[to] += term.value.view.strides[axis];
  }
  return {term.value.node, view};
}

// The distinct labels, split into those that are still needed and the rest.
std::pair<std::string, std::string> kept_and_summed(const std::string& labels,
                                                    const std::string& needed) {
  std::string kept;
  std::string summed;
  for (const char label : labels) {
    if (!has(kept + summed, label)) (has(needed, label) ? kept : summed) += label;
  }
  return {kept, summed};
}

Term summed_alone(const Term& term, const std::string& needed) {
  const auto [kept, summed] = kept_and_summed(term.labels, needed);
  const Value x = aligned(term, kept + summed);
  const auto first = static_cast<int>(kept.size());
  const Value total = reduce(VectorOp::kAdd, x, part(all_axes(x.rank()), first, x.rank()));
  return {reshape(total, part(x.shape(), 0, first)), kept};
}

Term contracted(const Term& left, const Term& right, const std::string& needed) {
  const Term a = summed_alone(left, right.labels + needed);
  const Term b = summed_alone(right, left.labels + needed);
  const auto [kept, summed] = kept_and_summed(a.labels + b.labels, needed);
  const Value x = aligned(a, kept + summed);
  const Value y = aligned(b, kept + summed);
  return {summed.empty() ? x * y : cast_for(contract(x, y, static_cast<int>(summed.size())), x),
          kept};
}

}  // namespace

Value einsum(std::string equation, const std::vector<Value>& operands) {
  std::erase(equation, ' ');
  const std::size_t arrow = equation.find("->");
  const std::vector<std::string> written = split(equation.substr(0, arrow), ',');
  require(written.size() == operands.size(), "the equation has {} terms for {} inputs",
          written.size(), operands.size());

  std::vector<Term> terms;
  std::string all_labels;
  int ellipsis_axes = 0;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const int unnamed = operands[i].rank() - static_cast<int>(spelt_out(written[i], 0).size());
    terms.push_back({operands[i], spelt_out(written[i], unnamed)});
    require(std::ssize(terms.back().labels) == operands[i].rank(),
            "term '{}' does not suit shape {}", written[i], to_string(operands[i].shape()));
    all_labels += terms.back().labels;
    ellipsis_axes = std::max(ellipsis_axes, unnamed);
  }

  std::string output =
      spelt_out(arrow == std::string::npos ? "..." : equation.substr(arrow + 2), ellipsis_axes);
  for (char label = 'A'; arrow == std::string::npos && label <= 'z'; ++label) {
    if (std::ranges::count(all_labels, label) == 1) output += label;
  }
  for (const char label : output) {
    require(has(all_labels, label) && std::ranges::count(output, label) == 1,
            "output label '{}' is unknown or repeated", label);
  }

  Term result = terms[0];
  for (std::size_t i = 1; i < terms.size(); ++i) {
    std::string needed = output;
    for (std::size_t later = i + 1; later < terms.size(); ++later) needed += terms[later].labels;
    result = contracted(result, terms[i], needed);
  }
  return aligned(summed_alone(result, output), output);
}

}  // namespace tvp::onnx
