#include "models/tpu/command/command_unit.h"

#include <algorithm>
#include <functional>
#include "support/callback.h"

namespace tvp {
namespace {

Cycles* busy_cycles_of(isa::CommandKind kind, LayerCounters& layer) {
  switch (kind) {
    case isa::CommandKind::kMatrix: return &layer.mxu_cycles;
    case isa::CommandKind::kVector: return &layer.vpu_cycles;
    case isa::CommandKind::kDma: return &layer.dma_cycles;
    case isa::CommandKind::kSparse: return &layer.sparsecore_cycles;
    default: return nullptr;
  }
}

}  // namespace

CommandUnit::CommandUnit(const sc_core::sc_module_name& name, ChipContext& chip, SyncFlags& flags,
                         std::unique_ptr<Engine> engine)
    : sc_module(name),
      chip_(chip),
      flags_(flags),
      engine_(std::move(engine)),
      counters_(chip.counters.units[this->name()]),
      port_("port", chip.clock, callback<&CommandUnit::on_response>(this)),
      alarm_(chip.clock, callback<&CommandUnit::step>(this)) {
  queue_socket_.register_b_transport(this, &CommandUnit::b_transport);
}

void CommandUnit::b_transport(Payload& payload, sc_core::sc_time& delay) {
  const std::size_t length = payload.get_data_length();
  tlm::tlm_response_status status = check_plain(payload);
  if (length < sizeof(isa::Header) || length > isa::kMaxCommandBytes) {
    if (status == tlm::TLM_OK_RESPONSE) status = tlm::TLM_BURST_ERROR_RESPONSE;
  }
  if (!payload.is_write()) status = tlm::TLM_COMMAND_ERROR_RESPONSE;
  if (payload.get_address() != 0) status = tlm::TLM_ADDRESS_ERROR_RESPONSE;
  payload.set_response_status(status);
  if (status != tlm::TLM_OK_RESPONSE) return;

  // The pusher runs ahead of the kernel. Room now is room then; no room now may be room then.
  const auto is_full = [this] { return queued_.size() >= chip_.config.scalar.queue_depth; };
  if (is_full()) {
    synchronise(delay);
    pusher_stalled_ = true;
    while (is_full()) wait(room_);
    pusher_stalled_ = false;
  }
  Entry& entry = queued_.emplace_back();
  std::copy_n(data_of(payload), length, entry.job.descriptor.begin());
  entry.next_step_at = chip_.clock.after(delay) + 1;
  if (queued_.size() == 1) alarm_.at(entry.next_step_at);
}

void CommandUnit::step(Cycles now) {
  bool earlier_have_read = true;
  for (Entry& entry : running_) {
    while (earlier_have_read && advance(entry, now)) {
    }
    earlier_have_read = earlier_have_read && entry.phase != Phase::kReading;
  }
  while (!failed_ && !running_.empty()) {
    const Entry& oldest = running_.front();
    if (oldest.phase != Phase::kWriting || !oldest.unanswered.empty() ||
        oldest.next_step_at > now) {
      break;
    }
    retire(oldest.job, now);
    running_.pop_front();
  }
  start_next(now);
}

void CommandUnit::start_next(Cycles now) {
  if (failed_ || queued_.empty()) return;
  Entry& entry = queued_.front();
  const Cycles earliest =
      std::max({entry.next_step_at, may_start_at_, engine_->ready_at(running_.size())});
  if (earliest > now) {
    if (earliest != kNever) alarm_.at(earliest);
    return;
  }

  Job& job = entry.job;
  const isa::Header& header = job.header();
  try {
    check_command(header.kind == engine_->kind(), "a command of kind {} does not belong here",
                  static_cast<int>(header.kind));
    check_command((header.flags & ~isa::kLive) == 0, "the header has unknown flags");
    check_command(header.layer < isa::kMaxLayers, "the layer number is too large");
    flags_.check(header);
    for (const isa::Wait& wait : header.waits) {
      if (!flags_.is_met(wait, alarm_)) return;
    }
    job.start = now;
    job.moves_data = !chip_.timing_only || (header.flags & isa::kLive) != 0;
    engine_->start(job);
  } catch (const CommandError& error) {
    return fail(job, error);
  }
  running_.splice(running_.end(), queued_, queued_.begin());
  if (pusher_stalled_) room_.notify();
  entry.phase = Phase::kReading;
  send(entry, tlm::TLM_READ_COMMAND, job.reads);
  may_start_at_ = now + 1;
  if (job.reads.empty() || !queued_.empty()) alarm_.at(now + 1);
  entry.next_step_at = now + 1;
}

bool CommandUnit::advance(Entry& entry, Cycles now) {
  if (failed_ || !entry.unanswered.empty() || entry.next_step_at > now) return false;
  Job& job = entry.job;
  if (entry.phase == Phase::kComputing) {
    entry.phase = Phase::kWriting;
    send(entry, tlm::TLM_WRITE_COMMAND, job.writes);
    return true;
  }
  if (entry.phase != Phase::kReading) return false;

  try {
    if (engine_->kind() != isa::CommandKind::kDma)
      std::ranges::for_each(job.reads, check_unpoisoned);
    if (!engine_->execute(job, now)) {
      ++job.round;
      send(entry, tlm::TLM_READ_COMMAND, job.reads);
      send(entry, tlm::TLM_WRITE_COMMAND, job.writes);
      entry.next_step_at = std::max(job.results_at, now + 1);
      if (entry.unanswered.empty()) alarm_.at(entry.next_step_at);
      return false;
    }
  } catch (const CommandError& error) {
    fail(job, error);
    return false;
  }
  job.reads.clear();
  entry.phase = Phase::kComputing;
  entry.next_step_at = job.results_at;
  if (job.results_at > now) alarm_.at(job.results_at);
  return true;
}

void CommandUnit::send(Entry& entry, tlm::tlm_command command, std::span<Transfer> transfers) {
  for (Transfer& transfer : transfers) {
    transfer.pattern.layer = entry.job.header().layer;
    Payload& payload = payloads_.take(command, transfer);
    entry.unanswered.push_back(&payload);
    port_.send(0, payload);
  }
}

void CommandUnit::on_response(Payload& payload, Cycles cycle) {
  for (Entry& entry : running_) {
    if (std::erase(entry.unanswered, &payload) == 0) continue;
    if (!payload.is_response_ok()) {
      fail(entry.job, CommandError(payload.is_read() ? "a source lies outside memory"
                                                     : "a destination lies outside memory"));
    }
    entry.next_step_at = std::max(entry.next_step_at, cycle + 1);
    if (entry.unanswered.empty()) alarm_.at(entry.next_step_at);
    break;
  }
  payload.release();
}

void CommandUnit::count_busy(std::uint32_t layer, Cycles busy) {
  busy_in_layer_ = (std::exchange(layer_, layer) == layer ? busy_in_layer_ : 0) + busy;
  counters_.busy_cycles += busy;
  if (Cycles* busiest = busy_cycles_of(engine_->kind(), chip_.counters.layer(layer)))
    *busiest = std::max(*busiest, busy_in_layer_);
}

void CommandUnit::retire(const Job& job, Cycles now) {
  const isa::Header& header = job.header();
  flags_.signal(header.signal);

  // What moves data works until its write has landed; the others, until their results leave.
  const bool moves =
      header.kind == isa::CommandKind::kDma || header.kind == isa::CommandKind::kSparse;
  const Cycles end = moves ? now : job.results_at;
  const bool had_work = !job.writes.empty() || job.macs > 0 || job.round > 0;
  const Cycles busy = had_work ? end - std::min(end, std::max(job.start, busy_until_)) : 0;
  if (had_work) busy_until_ = std::max(busy_until_, end);
  count_busy(header.layer, busy);
  ++counters_.operations;

  LayerCounters& layer = chip_.counters.layer(header.layer);
  layer.end = now;
  layer.macs += job.macs;
  layer.sparse += job.sparse;

  if (chip_.on_command_done) chip_.on_command_done(header.layer, job.macs);
}

void CommandUnit::fail(const Job& job, const CommandError& error) {
  failed_ = true;
  chip_.report_fault(
      {error.kind,
       fmt::format("{} ({}, command from pc {:#x})", error.what(), name(), job.header().pc),
       job.header().layer, error.address});
}

void CommandUnit::describe_waits(std::vector<Fault>& waits) const {
  if (queued_.empty()) return;
  const isa::Header& header = queued_.front().job.header();
  for (const isa::Wait& wait : header.waits) {
    if (const std::optional<std::string> unmet = flags_.describe_unmet(wait)) {
      waits.push_back(
          {Fault::Kind::kDeadlock,
           fmt::format("{} waits for {}, in the command from pc {:#x}{}", name(), *unmet, header.pc,
                       pusher_stalled_ ? "; its full queue stalls the scalar core" : ""),
           header.layer});
      return;
    }
  }
}

}  // namespace tvp
