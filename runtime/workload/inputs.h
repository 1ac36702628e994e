#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/program/program.h"

namespace tvp {

using NamedTensors = std::map<std::string, Tensor>;

// The tensors of --input, each given as NAME=FILE, or as FILE.npz for all of its arrays.
NamedTensors read_given_inputs(const std::vector<std::string>& arguments);

// `given`, in the declared type. Throws InputError for a value that the type cannot hold: a float
// may be rounded, and nothing else may change.
Tensor as_declared(const Tensor& given, ElementType declared, const std::string& name);

// Valid data that depends only on the seed and the input's name: floats in [-1, 1), indices in
// range, bytes over their whole range, and ones for other integers and bools, which are
// mostly masks.
Tensor seeded_input(const ProgramTensor& input, std::uint64_t seed);

// Throws InputError for a name or a shape that the program does not take.
void check_inputs(const Program& program, const NamedTensors& given);

// Checks the given inputs, and seeds those of the rest that the run will read.
NamedTensors complete_inputs(const Program& program, NamedTensors given, std::uint64_t seed,
                             bool timing_only, std::vector<std::string>& notes);

}  // namespace tvp
