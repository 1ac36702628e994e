#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "platforms/simulation.h"
#include "testbench/cosimulation.h"
#include "tools/cli/commands.h"

namespace tvp {

// The part of `run` that puts RTL into the MXUs, or writes their vectors.
class RunCosim {
 public:
  // Throws InputError for options that do not go together.
  RunCosim(const Arguments& arguments, const Platform& platform, const Program& program,
           std::vector<std::string>& notes);

  // Null for a plain run.
  ArrayBackend* backend() { return cosimulation_ ? &*cosimulation_ : nullptr; }

  // After the run: adds a mismatch's details to the fault, and stages the files.
  void finish(RunResult& result, OutputFiles& files, std::vector<std::string>& notes) const;
  void add_to_report(nlohmann::ordered_json& json, std::string& text) const;

 private:
  const CosimOptions& options_;
  bool compares_;
  WaveDraft waves_;
  std::optional<cosim::Cosimulation> cosimulation_;
};

}  // namespace tvp
