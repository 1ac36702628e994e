#pragma once

#include <variant>
#include <vector>

#include <cstddef>
#include "platforms/platform.h"
#include "platforms/quantity.h"

namespace tvp {

// One platform key, bound to its field in one Platform.
struct Key {
  std::string_view name;
  // A byte holds the number of a choice.
  std::variant<std::uint64_t*, double*, bool*, std::string*, std::byte*> field;
  std::string_view meaning;
  Unit unit = Unit::kNone;
  double lowest = 0;
  double highest = 0;
  std::vector<std::string> choices = {};
  // The compiler reads it, so a compiled program runs only where it is the same.
  bool shapes_code = false;

  // Throws InputError for a value that is malformed or out of range.
  void set(std::string_view text) const;
  std::string text() const;
  std::string legal_values() const;
};

// The table of keys. The loader, `tensorvp platforms` and the manual all read it.
std::vector<Key> keys_of(Platform& platform);

// The keys that shape code, as text.
std::map<std::string, std::string> code_shaping_keys(Platform platform);

}  // namespace tvp
