#pragma once

#include <fmt/ranges.h>

#include <string>
#include <vector>

namespace tvp::gpu {

using Names = std::vector<std::string>;

// The body of one PTX function.
class PtxWriter {
 public:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    body_ += fmt::format("  {};\n", fmt::format(format, std::forward<Args>(args)...));
  }
  void label(std::string_view name) { body_ += fmt::format("{}:\n", name); }

  // Each puts an instruction's result into a new register, and returns its name.
  template <class... Args>
  std::string word(std::string_view opcode, const Args&... sources) {
    return into(new_words(1)[0], opcode, sources...);
  }
  template <class... Args>
  std::string pointer(std::string_view opcode, const Args&... sources) {
    return into(fmt::format("%d{}", pointers_++), opcode, sources...);
  }
  template <class... Args>
  std::string predicate(std::string_view opcode, const Args&... sources) {
    return into(fmt::format("%p{}", predicates_++), opcode, sources...);
  }

  Names new_words(std::int64_t count) {
    Names names;
    while (std::ssize(names) < count) names.push_back(fmt::format("%r{}", words_++));
    return names;
  }

  Names zeros(std::int64_t count) {
    const Names names = new_words(count);
    for (const std::string& name : names) line("mov.b32 {}, 0", name);
    return names;
  }

  std::string entry(std::string_view head) const {
    return fmt::format(
        ".visible .entry {}\n{{\n  .reg .b32 %r<{}>;\n  .reg .b64 %d<{}>;\n  .reg .pred "
        "%p<{}>;\n{}  ret;\n}}\n",
        head, words_ + 1, pointers_ + 1, predicates_ + 1, body_);
  }

 private:
  template <class... Args>
  std::string into(const std::string& name, std::string_view opcode, const Args&... sources) {
    line("{} {}, {}", opcode, name, fmt::join({fmt::to_string(sources)...}, ", "));
    return name;
  }

  std::string body_;
  int words_ = 0, pointers_ = 0, predicates_ = 0;
};

inline std::string vector_of(const Names& names) {
  return names.size() == 1 ? names[0] : fmt::format("{{{}}}", fmt::join(names, ", "));
}

// Of a load or store of so many bytes.
inline std::string_view access_type(std::int64_t bytes) {
  return bytes == 16  ? "v4.b32"
         : bytes == 8 ? "v2.b32"
         : bytes == 4 ? "b32"
         : bytes == 2 ? "b16"
                      : "s8";
}

inline std::string guard(const std::string& predicate) {
  return predicate.empty() ? "" : "@" + predicate + " ";
}

}  // namespace tvp::gpu
