#include "runtime/files/input_tensors.h"

#include "runtime/files/npy.h"
#include "runtime/files/npz.h"
#include "support/home_path.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {

NamedTensors given_inputs(const WorkloadOptions& options) {
  NamedTensors inputs = options.tensors;
  const auto add = [&](const std::string& name, Tensor tensor) {
    require(inputs.emplace(name, std::move(tensor)).second, "--input {} is given twice", name);
  };
  for (const std::string& argument : options.inputs) {
    const std::size_t equals = argument.find('=');
    // An archive's path may have an equals sign too, as runs/lr=0.1/inputs.npz has.
    if (std::error_code absent;
        lower_case(argument).ends_with(".npz") &&
        (equals == std::string::npos || std::filesystem::exists(argument, absent))) {
      for (auto& [name, tensor] : read_npz(with_home_expanded(argument)))
        add(name, std::move(tensor));
      continue;
    }
    require(equals != std::string::npos, "--input {}: write it as NAME=FILE, or give an .npz file",
            argument);
    const std::string name = argument.substr(0, equals);
    add(name, in_context(fmt::format("input '{}'", name), [&] {
          return read_tensor_file(with_home_expanded(argument.substr(equals + 1)), name);
        }));
  }
  return inputs;
}

}  // namespace tvp
