#pragma once

#include <span>
#include <string>
#include <vector>

#include "compiler/data/tensor.h"
#include "models/memory/ecc/ecc_log.h"
#include "models/memory/ecc/fault_schedule.h"
#include "support/output_files.h"
#include "tools/report/json.h"

// What a TPU's run and a GPU's deliver alike.
namespace tvp {

// Before the run: refuses names that stage_outputs() would refuse after it.
void reserve_outputs(const std::string& folder, const std::vector<std::string>& names);

// A .npy file in `folder` for each tensor, if a folder is given. Returns their paths.
std::vector<std::string> stage_outputs(const std::string& folder,
                                       const std::vector<std::string>& names,
                                       const std::vector<Tensor>& tensors, OutputFiles& files);

// An entry of "outputs".
Json output_json(const std::string& name, const std::string* file, const Shape& shape,
                 ElementType type);

// A table of their first values.
std::string outputs_text(const std::vector<std::string>& names, const std::vector<Tensor>& tensors,
                         const std::vector<std::string>& paths);

void add_ecc_notes(const EccCounts& ecc, std::span<const PlannedFault> faults, Cycles cycles,
                   std::vector<std::string>& notes);

template <class Range>
std::vector<std::string> names_of(const Range& named) {
  std::vector<std::string> names;
  for (const auto& one : named) names.push_back(one.name);
  return names;
}

}  // namespace tvp
