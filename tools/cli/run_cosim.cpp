#include "tools/cli/run_cosim.h"

#include <algorithm>

#include "support/input_error.h"
#include "support/text.h"
#include "tools/report/cosim_report.h"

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

RunCosim::RunCosim(const Arguments& arguments, const Platform& platform, const Program& program,
                   std::vector<std::string>& notes)
    : options_(arguments.cosim),
      compares_(platform.mxu_model == "lockstep"),
      waves_(options_.waves) {
  const bool has_rtl = platform.mxu_model != "tlm";
  const bool dumps = !options_.vector_folder.empty();
  require(options_.compare.empty() || compares_, "--compare needs --set mxu.model=lockstep");
  require(options_.waves.empty() || has_rtl, "--waves needs --set mxu.model=rtl or lockstep");
  const bool skips_values = arguments.timing_only && !program.firmware;
  for (const char* option : {"--compare", "--waves", "--dump-vectors"}) {
    require(!skips_values || !arguments.given_options.contains(option),
            "{} needs the values, which --timing-only skips", option);
  }
  require(platform.mxu_model != "rtl" || platform.chip.mxu.numerics == CellRules{},
          "mxu.numerics sets the model's arithmetic, and mxu.model=rtl has the RTL's own; use tlm "
          "or lockstep");
  if (has_rtl && skips_values)
    notes.emplace_back("--timing-only skips the values, so the products do not go through the RTL");
  if (has_rtl && program.macs == 0 && !program.firmware)
    notes.emplace_back("the workload has no matrix product, so the RTL does not run");
  if (!has_rtl && !dumps) return;
  cosim::Cosimulation::Options options = {std::nullopt, waves_.path(), std::nullopt};
  if (has_rtl) options.compare = compares_ ? options_.comparison() : cosim::Compare::kNothing;
  if (dumps) options.dumped_layer = layer_to_dump(program, arguments.dumped_layer);
  cosimulation_.emplace(platform.chip.mxu, options);
}

void RunCosim::finish(RunResult& result, OutputFiles& files,
                      std::vector<std::string>& notes) const {
  if (!cosimulation_) return;
  if (result.fault && cosimulation_->mismatch())
    result.fault->message += mismatch_text(*cosimulation_->mismatch(), options_.replay());
  waves_.stage(files, notes);
  if (!options_.vector_folder.empty())
    cosimulation_->vectors().stage(options_.vector_folder, files, notes);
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
