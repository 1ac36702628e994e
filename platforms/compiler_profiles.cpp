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
         "from the v4 all-reduces of ayaka14732/pallas-tpu-tutorial"},
        {"compiler.reduction_passes", "true", "measured",
         "the v6e softmax traces of PSAL-POSTECH/PyTorchSim-Triton-Backend"},
        {"compiler.wide_softmax", "true", "derived",
         "from the v6e attention rows of PSAL-POSTECH/PyTorchSim"},
        {"compiler.find_attention", "false", "derived", "from the v6e attention rows of JAXBench"},
        {"compiler.attention_block", "1024", "derived",
         "fitted to the v6e attention of PSAL-POSTECH/PyTorchSim-Triton-Backend"},
        {"compiler.tiled_layouts", "true", "derived", "from the v6e convolutions of JAXBench"},
        {"compiler.packed_axes", "1", "derived", "fitted to the v6e convolutions of JAXBench"},
        {"compiler.narrow_weights", "false", "assumed",
         "XLA works out constants while it compiles"},
        {"compiler.offload_gathers", "false", "derived",
         "from the v6e gathers of PSAL-POSTECH/PyTorchSim-Triton-Backend"},
        {"compiler.scalars_on_chip", "false", "derived",
         "from the v6e softmaxes of one row in PSAL-POSTECH/PyTorchSim-Triton-Backend"},
        {"compiler.scan_window", "128", "derived",
         "from the v6e running sums of PSAL-POSTECH/PyTorchSim-Triton-Backend"},
        {"compiler.trials", "0", "assumed", "XLA chooses by its estimates"},
        {"compiler.thin_products", "lanes", "derived",
         "from the v6e paged attention of JAXBench"}}},
      {"xla-2020",
       {{"compiler.keep_on_chip", "false", "derived",
         "from the v3 softmax and attention rows of PSAL-POSTECH/PyTorchSim"},
        {"compiler.reduction_passes", "true", "derived",
         "from the v3 softmax rows of PSAL-POSTECH/PyTorchSim"},
        {"compiler.softmax_rows", "false", "derived",
         "from the v3 attention rows of PSAL-POSTECH/PyTorchSim"},
        {"compiler.find_attention", "false", "derived",
         "from the v3 attention rows of PSAL-POSTECH/PyTorchSim"},
        {"compiler.tiled_layouts", "true", "assumed", "as in the profile xla"},
        {"compiler.packed_axes", "0", "derived",
         "from the v3 convolution of 64 channels in PSAL-POSTECH/PyTorchSim"},
        {"compiler.narrow_weights", "false", "assumed", "as in the profile xla"},
        {"compiler.offload_gathers", "false", "assumed", "as in the profile xla"},
        {"compiler.scan_window", "128", "assumed", "as in the profile xla"},
        {"compiler.trials", "0", "assumed", "as in the profile xla"},
        {"compiler.thin_products", "lanes", "assumed", "as in the profile xla"}}},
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
      {"compiler.ring_handshakes", "false", "assumed", kOurs},
      {"compiler.softmax_rows", "true", "assumed", kOurs},
      {"compiler.wide_softmax", "false", "assumed", kOurs},
      {"compiler.find_attention", "true", "assumed", kOurs},
      {"compiler.attention_block", "0", "assumed", kOurs},
      {"compiler.tiled_layouts", "false", "assumed", kOurs},
      {"compiler.packed_axes", "8", "assumed", kOurs},
      {"compiler.narrow_weights", "true", "assumed", kOurs},
      {"compiler.offload_gathers", "true", "assumed", kOurs},
      {"compiler.scalars_on_chip", "true", "assumed", kOurs},
      {"compiler.scan_window", "0", "assumed", kOurs},
      {"compiler.trials", "128", "assumed", kOurs},
      {"compiler.thin_products", "quicker", "assumed", kOurs},
      {"compiler.fewest_folds", "false", "assumed", kOurs}};
  for (const ProfileHabit& own :
       std::ranges::find(named_profiles(), profile, &NamedProfile::name)->habits)
    *std::ranges::find(habits, own.key, &ProfileHabit::key) = own;
  return habits;
}

}  // namespace tvp
