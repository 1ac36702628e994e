#pragma once

#include <string>
#include <vector>

#include "compiler/data/tensor.h"
#include "support/output_files.h"

// The files of --outputs.
namespace tvp {

// Before the run: refuses names that stage_outputs() would refuse after it.
void reserve_outputs(const std::string& folder, const std::vector<std::string>& names);

// A .npy file in `folder` for each tensor, if a folder is given. Returns their paths.
std::vector<std::string> stage_outputs(const std::string& folder,
                                       const std::vector<std::string>& names,
                                       const std::vector<Tensor>& tensors, OutputFiles& files);

}  // namespace tvp
