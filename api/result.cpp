#include <tensorvp/result.h>

#include <sstream>

#include "api/inside.h"
#include "runtime/report/report.h"

namespace tensorvp {

Ending Result::ending() const {
  using Kind = tvp::Fault::Kind;
  const std::optional<tvp::Fault>& fault = state_->result.fault;
  if (!fault) return Ending::kDone;
  switch (fault->kind) {
    case Kind::kHazard: return Ending::kHazard;
    case Kind::kDeadlock: return Ending::kDeadlock;
    case Kind::kCycleLimit: return Ending::kCycleLimit;
    case Kind::kInterrupted: return Ending::kInterrupted;
    default: return Ending::kFaulted;
  }
}

std::string Result::error() const {
  const std::optional<tvp::Fault>& fault = state_->result.fault;
  return fault ? fault->message : "";
}

std::uint64_t Result::cycles() const { return state_->result.cycles; }

double Result::seconds() const { return state_->result.seconds(); }

double Result::joules() const { return tvp::EnergyAccount(state_->result).total(); }

std::vector<Layer> Result::layers() const {
  const tvp::Report report(state_->result);
  std::vector<Layer> list;
  for (const tvp::LayerReport& one : report.layers)
    list.push_back({one.layer.name, one.cycles, one.counters.macs, one.hbm_bytes(), one.utilisation,
                    one.joules, one.bound});
  return list;
}

NamedArrays Result::outputs() const {
  const tvp::Result& result = state_->result;
  NamedArrays arrays;
  for (std::size_t i = 0; i < result.outputs.size(); ++i)
    arrays.emplace(result.executable->program.outputs[i].name,
                   detail::Inside::array_of(result.outputs[i]));
  return arrays;
}

Array Result::output(const std::string& name) const {
  const NamedArrays arrays = outputs();
  detail::insist(ending() == Ending::kDone, "there are no outputs: {}", error());
  detail::insist(!state_->result.timing_only, "a launch for timing only has no outputs");
  detail::insist(arrays.contains(name), "there is no output '{}'", name);
  return arrays.at(name);
}

NamedArrays Result::dumps() const {
  NamedArrays arrays;
  for (std::size_t i = 0; i < state_->dumps.size(); ++i) {
    const tvp::MemoryFile& dump = state_->dumps[i];
    arrays.emplace(dump.place, detail::Inside::array_of(
                                   {dump.type.value(), dump.shape, state_->result.dumps[i]}));
  }
  return arrays;
}

const std::vector<std::string>& Result::notes() const { return state_->result.notes; }

std::vector<std::string> Result::hazards() const {
  std::vector<std::string> messages;
  for (const tvp::debug::Hazard& hazard :
       state_->result.hazards.value_or(std::vector<tvp::debug::Hazard>()))
    messages.push_back(hazard.message);
  return messages;
}

const std::string& Result::console() const { return state_->result.console; }

std::string Result::json() const {
  return tvp::json_text(tvp::report_json(tvp::Report(state_->result)), 2);
}

std::string Result::text() const { return tvp::report_text(tvp::Report(state_->result)); }

std::string Result::csv() const {
  std::ostringstream out;
  tvp::write_report_csv(tvp::Report(state_->result), out);
  return out.str();
}

std::string Result::html() const {
  const tvp::Report report(state_->result);
  std::ostringstream out;
  tvp::write_report_page(report, tvp::report_json(report), out);
  return out.str();
}

}  // namespace tensorvp
