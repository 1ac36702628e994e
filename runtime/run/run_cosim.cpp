#include "runtime/run/run_cosim.h"

#include <algorithm>

#include "runtime/run/cosim_report.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

std::uint32_t layer_to_dump(const Program& program, const std::string& wanted) {
  std::vector<std::string> names;
  for (std::uint32_t i = 0; i < program.layers.size(); ++i) {
    const Layer& layer = program.layers[i];
    if (layer.product.empty()) continue;
    if (wanted.empty() || layer.name == wanted) return i;
    names.push_back(layer.name);
  }
  require(!names.empty(), "--dump-vectors: the workload has no matrix product");
  throw InputError(
      "--dump-layer: no layer '{}' has a matrix product; the nearest that does is '{}'", wanted,
      nearest_name(wanted, names));
}

}  // namespace

RunCosim::RunCosim(const CosimOptions& options, const Platform& platform, Executable& executable)
    : options_(options), compares_(platform.mxu_model == "lockstep"), waves_(options_.waves) {
  const Program& program = executable.program;
  std::vector<std::string>& notes = executable.notes;
  const bool has_rtl = platform.mxu_model != "tlm";
  const bool dumps = !options_.vector_folder.empty();
  require(options_.compare.empty() || compares_, "--compare needs --set mxu.model=lockstep");
  require(options_.waves.empty() || has_rtl, "--waves needs --set mxu.model=rtl or lockstep");
  const bool skips_values = executable.is_timing_only;
  for (const auto& [option, is_given] : {std::pair("--compare", !options.compare.empty()),
                                         {"--waves", !options.waves.empty()},
                                         {"--dump-vectors", dumps}})
    require(!skips_values || !is_given, "{} needs the values, which --timing-only skips", option);
  require(platform.mxu_model != "rtl" || platform.chip.mxu.numerics == CellRules{},
          "mxu.numerics sets the model's arithmetic, and mxu.model=rtl has the RTL's own; use tlm "
          "or lockstep");
  if (has_rtl && skips_values)
    notes.emplace_back("--timing-only skips the values, so the products do not go through the RTL");
  if (has_rtl && program.macs == 0 && !program.firmware)
    notes.emplace_back("the workload has no matrix product, so the RTL does not run");
  if (!has_rtl && !dumps) return;
  cosim::Cosimulation::Options chosen = {std::nullopt, waves_.path(), std::nullopt};
  if (has_rtl) chosen.compare = compares_ ? options.comparison() : cosim::Compare::kNothing;
  if (dumps) chosen.dumped_layer = layer_to_dump(program, options.dumped_layer);
  cosimulation_.emplace(platform.chip.mxu, chosen);
}

void RunCosim::finish(Result& result, OutputFiles& files) const {
  if (!cosimulation_) return;
  if (result.fault && cosimulation_->mismatch())
    result.fault->message += mismatch_text(*cosimulation_->mismatch(), options_.replay());
  waves_.stage(files, result.notes);
  if (!options_.vector_folder.empty())
    cosimulation_->vectors().stage(options_.vector_folder, files, result.notes);
}

void RunCosim::add_to_report(nlohmann::ordered_json& json, std::string& text) const {
  if (!compares_) return;
  json["cosim"] = comparison_json(cosimulation_->macs_compared(), cosimulation_->compared_cycles(),
                                  cosimulation_->mismatch(), options_.replay());
  if (text.empty()) return;
  text += fmt::format("\nlockstep: {}\n",
                      agreement_text(cosimulation_->macs_compared(),
                                     cosimulation_->compared_cycles(), options_.comparison()));
}

}  // namespace tvp
