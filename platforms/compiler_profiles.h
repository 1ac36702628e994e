#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tvp {

// The value that a profile gives a `compiler.*` key, and where it comes from.
struct ProfileHabit {
  std::string_view key, value, mark, note;
};

std::vector<std::string> profile_names();

// One for each of those keys but `compiler.profile`.
std::vector<ProfileHabit> habits_of(std::string_view profile);

}  // namespace tvp
