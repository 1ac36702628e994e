#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <vector>

#include "models/isa/commands.h"

// The descriptors of commands.h, field by field, for the SDK's header, the manual and the log.
// Offsets, sizes and types come from the structures themselves.
namespace tvp::isa {

struct Enumeration {
  std::string_view name;
  std::vector<std::string_view> values;  // by number; an empty name is not a value
};

struct Layout;

struct Field {
  std::string_view name;
  std::size_t offset;
  std::size_t bytes;  // of one element
  std::size_t count;  // 0 if it is no array
  bool is_signed;
  const Layout* layout;            // if it is a structure
  const Enumeration* enumeration;  // if it is one
  std::string_view meaning;
};

struct Layout {
  std::string_view name;
  std::size_t bytes;
  std::string_view meaning;
  std::vector<Field> fields;
};

// Each comes after those that it contains.
const std::vector<const Layout*>& layouts();
const std::vector<const Enumeration*>& enumerations();
// Of the command that starts with this header; the header's own if the kind is unknown.
const Layout& layout_of(const Header& header);

}  // namespace tvp::isa
