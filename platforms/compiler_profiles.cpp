#include "platforms/compiler_profiles.h"

#include <algorithm>

namespace tvp {
namespace {

struct NamedProfile {
  std::string_view name;
  std::vector<ProfileHabit> habits;  // where it differs from `tuned`
};

const std::vector<NamedProfile>& named_profiles() {
  static const std::vector<NamedProfile> profiles = {
      {"xla",
       {{"compiler.tile_memory", "32MiB", "derived",
         "the v6e GEMMs of PSAL-POSTECH/PyTorchSim preload up to 96 MiB"},
        {"compiler.stream_rows", "512", "derived",
         "fitted to the v6e GEMMs of PSAL-POSTECH/PyTorchSim"},
        {"compiler.preload", "true", "measured",
         "the v6e traces of PSAL-POSTECH/PyTorchSim-Triton-Backend"},
        {"compiler.preload_cores", "1", "assumed", "those traces are of a lone core"},
        {"compiler.ring_handshakes", "true", "derived",
         "from the v4 all-reduces of ayaka14732/pallas-tpu-tutorial"}}},
      {"xla-2020",
       {{"compiler.keep_on_chip", "false", "derived",
         "from the v3 softmax and attention rows of PSAL-POSTECH/PyTorchSim"},
        {"compiler.reduction_passes", "true", "derived",
         "from the v3 softmax rows of PSAL-POSTECH/PyTorchSim"}}},
      {"tuned", {}}};
  return profiles;
}

}  // namespace

std::vector<std::string> profile_names() {
  std::vector<std::string> names;
  for (const NamedProfile& profile : named_profiles()) names.emplace_back(profile.name);
  return names;
}

std::vector<ProfileHabit> habits_of(std::string_view profile) {
  constexpr std::string_view kOurs = "our own compiler's way";
  std::vector<ProfileHabit> habits = {
      {"compiler.tile_memory", "0", "assumed", kOurs},
      {"compiler.stream_rows", "0", "assumed", kOurs},
      {"compiler.preload", "false", "assumed", kOurs},
      {"compiler.preload_cores", "64", "assumed", kOurs},
      {"compiler.keep_on_chip", "true", "assumed", kOurs},
      {"compiler.reduction_passes", "false", "assumed", kOurs},
      {"compiler.tiled_attention", "true", "assumed", "as serving and training libraries do"},
      {"compiler.fewest_folds", "false", "assumed", kOurs},
      {"compiler.ring_handshakes", "false", "assumed", kOurs}};
  for (const ProfileHabit& own :
       std::ranges::find(named_profiles(), profile, &NamedProfile::name)->habits)
    *std::ranges::find(habits, own.key, &ProfileHabit::key) = own;
  return habits;
}

}  // namespace tvp
