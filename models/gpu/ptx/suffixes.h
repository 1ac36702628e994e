#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "models/gpu/lanes/types.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp::gpu {

// The parts of an opcode. Each is taken once, and one that is left is not supported.
class Suffixes {
 public:
  using Names = std::initializer_list<std::string_view>;

  Suffixes() = default;
  explicit Suffixes(std::string_view opcode) : left_(words_of(opcode, ".")), name_(left_.at(0)) {
    left_.erase(left_.begin());
  }

  std::string_view name() const { return name_; }
  bool take(std::string_view suffix) { return take_one({suffix}).has_value(); }

  // The first that is any of these, as its place among them.
  template <class Result = int>
  std::optional<Result> take_one(Names choices) {
    const auto found = std::ranges::find_first_of(left_, choices);
    if (found == left_.end()) return std::nullopt;
    const auto place = std::ranges::find(choices, *found) - choices.begin();
    left_.erase(found);
    return static_cast<Result>(place);
  }

  template <class Result = int>
  Result need_one(Names choices) {
    const std::optional<Result> found = take_one<Result>(choices);
    require(found.has_value(), "it needs one of .{}", fmt::join(choices, " ."));
    return *found;
  }

  // The first for which `matches` holds; empty if there is none.
  template <class Test>
  std::string_view take_if(Test matches) {
    const auto found = std::ranges::find_if(left_, matches);
    if (found == left_.end()) return {};
    const std::string_view suffix = *found;
    left_.erase(found);
    return suffix;
  }

  std::optional<Type> take_type() {
    return type_named(
        take_if([](std::string_view suffix) { return type_named(suffix).has_value(); }));
  }

  Type need_type() {
    const std::optional<Type> type = take_type();
    if (!type) finish();
    require(type.has_value(), "it needs a type");
    return *type;
  }

  void finish() const {
    if (!left_.empty()) throw InputError("it is not supported with .{}", fmt::join(left_, "."));
  }

 private:
  std::vector<std::string_view> left_;
  std::string_view name_;
};

}  // namespace tvp::gpu
