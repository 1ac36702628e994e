#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/program/program.h"

namespace tvp {

using NamedTensors = std::map<std::string, Tensor>;

// `given`, in the declared type. Throws InputError for a value that the type cannot hold: a float
// may be rounded, and nothing else may change.
Tensor as_declared(const Tensor& given, ElementType declared, const std::string& name);

// Valid data that depends only on the seed and the input's name: floats in [-1, 1), indices in
// range, bytes over their whole range, and ones for other integers and bools, which are
// mostly masks.
Tensor seeded_input(const ProgramTensor& input, std::uint64_t seed);

// As as_declared(), and the type in which the program stores the input must hold the values too.
Tensor checked_input(const ProgramTensor& input, const Tensor& given);
// The same for each, and the program must take its name and shape.
NamedTensors checked_inputs(const Program& program, NamedTensors given);

// Adds seeded data, and a note, for each input that the run reads and `inputs` lacks. A topology
// only gets the note: its layers' inputs are seeded in turn, so that one layer's take memory.
void seed_missing_inputs(const Program& program, std::uint64_t seed, bool timing_only,
                         NamedTensors& inputs, std::vector<std::string>& notes);

template <class Range>
std::vector<std::string> names_of(const Range& named) {
  std::vector<std::string> names;
  for (const auto& one : named) names.push_back(one.name);
  return names;
}

}  // namespace tvp
