#include "tools/workload/inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "models/numerics/lanes.h"
#include "support/input_error.h"

namespace tvp {
namespace {

using enum ElementType;

// Fills `out` with next(), a block at a time, so that no wide copy of the whole is needed.
template <class T, class Next>
void generate(ElementType as, ElementType stored, const Buffer& out, Next next) {
  std::array<T, 4096> block{};
  const std::size_t count = out.size() / size_of(stored);
  for (std::size_t first = 0; first < count; first += block.size()) {
    const std::size_t size = std::min(block.size(), count - first);
    std::generate_n(block.begin(), size, next);
    convert_elements(as, reinterpret_cast<const std::byte*>(block.data()), stored,
                     out.data() + first * size_of(stored), size);
  }
}

// Past float32's range, a value would silently turn into an infinity.
void check_float64_range(const Tensor& given, const std::string& name) {
  for (std::size_t at = 0; at < given.bytes.size(); at += sizeof(double)) {
    const auto value = load_unaligned<double>(given.bytes.data() + at);
    require(std::isinf(value) || !std::isinf(static_cast<float>(value)),
            "input '{}': the value {} at position {} is not supported: the chip's widest float is "
            "float32",
            name, value, at / sizeof(double));
  }
}

void check_given(const Program& program, const std::string& name, const Tensor& tensor) {
  if (const auto fixed = program.fixed_inputs.find(name); fixed != program.fixed_inputs.end()) {
    const auto as_floats = [](const std::vector<double>& values) {
      return std::vector<float>(values.begin(), values.end());
    };
    require(as_floats(tensor.reals()) == as_floats(fixed->second),
            "input '{}' decides a shape, and the program was compiled for another value of it",
            name);
    return;
  }
  const auto input = std::ranges::find(program.inputs, name, &ProgramTensor::name);
  std::vector<std::string> names;
  for (const ProgramTensor& known : program.inputs) names.push_back(known.name);
  require(input != program.inputs.end(), "there is no input '{}'; the inputs are: {}", name,
          fmt::join(names, ", "));
  require(tensor.shape == input->shape, "input '{}' has shape {}, but the workload takes {}", name,
          to_string(tensor.shape), to_string(input->shape));
}

}  // namespace

Tensor as_declared(const Tensor& given, ElementType declared, const std::string& name) {
  // NumPy has no bf16, so tools pass its bit patterns as uint16.
  if (declared == kBf16 && given.type == kU16) return {kBf16, given.shape, given.bytes};
  if (given.type == kF64 && is_float(declared)) check_float64_range(given, name);
  Tensor result = given.converted(declared);
  if (given.type == declared || is_float(declared) || declared == kBool) return result;
  const std::vector<double> before = given.reals();
  const std::vector<double> after = result.reals();
  const auto changed = std::ranges::mismatch(before, after).in1;
  if (changed == before.end()) return result;
  throw InputError("input '{}' is {}, which cannot hold the value {} at position {}", name,
                   name_of(declared), *changed, changed - before.begin());
}

Tensor seeded_input(const ProgramTensor& input, std::uint64_t seed) {
  std::vector<std::uint32_t> key(input.name.begin(), input.name.end());
  key.insert(key.end(), {static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32)});
  std::seed_seq sequence(key.begin(), key.end());
  // The standard fixes this engine's output, but not that of its distributions.
  std::mt19937_64 random(sequence);

  Buffer bytes(input.stored_bytes());
  if (input.index_limit > 0) {
    const bool is_narrow = !is_float(input.stored) && size_of(input.stored) < 8;
    const auto limit = static_cast<std::uint64_t>(
        is_narrow ? std::min(input.index_limit, highest_integer(input.stored) + 1)
                  : input.index_limit);
    generate<std::uint64_t>(kU64, input.stored, bytes, [&] { return random() % limit; });
  } else if (is_float(input.stored)) {
    generate<float>(kF32, input.stored, bytes,
                    [&] { return static_cast<float>(random() >> 40) * 0x1p-23F - 1; });
  } else {
    const bool is_byte = input.stored == kI8 || input.stored == kU8;
    generate<std::uint64_t>(kU64, input.stored, bytes, [&] { return is_byte ? random() : 1; });
  }
  return {input.stored, input.shape, SharedBytes::adopt(std::move(bytes))};
}

void check_inputs(const Program& program, const NamedTensors& given) {
  for (const auto& [name, tensor] : given) check_given(program, name, tensor);
}

NamedTensors complete_inputs(const Program& program, NamedTensors given, std::uint64_t seed,
                             bool timing_only, std::vector<std::string>& notes) {
  check_inputs(program, given);
  for (const ProgramTensor& input : program.inputs) {
    if (const auto found = given.find(input.name); found != given.end()) {
      found->second = as_declared(found->second, input.declared, input.name);
    } else if (program.stages.empty() && !input.generated && (input.is_live || !timing_only)) {
      given[input.name] = seeded_input(input, seed);
      notes.push_back(
          fmt::format("input '{}' was not given, so it is filled with seeded data (seed {})",
                      input.name, seed));
    }
  }
  if (!timing_only && given.size() < program.inputs.size() && !program.stages.empty())
    notes.push_back(fmt::format(
        "the layers' inputs and weights that were not given are filled with seeded data (seed {})",
        seed));
  return given;
}

}  // namespace tvp
