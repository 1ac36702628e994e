#include "compiler/tpu/collectives/collective_task.h"

namespace tvp {
namespace {

// The chips of an SPMD program split no tensor of the host's. Idle ones get the last ranks.
Sharing sharing_of(const Slice& slice, std::vector<int> chips) {
  const int tensor = slice.spmd_chips.empty() ? slice.tensor : 1;
  const std::set<int> used(chips.begin(), chips.end());
  for (const int chip : slice.topology.working_nodes()) {
    if (!used.contains(chip)) chips.push_back(chip);
  }
  Sharing sharing = {{static_cast<int>(chips.size()) / tensor, tensor},
                     std::vector<Sharing::Ranks>(slice.topology.nodes())};
  for (int partition = 0; partition < std::ssize(chips); ++partition)
    sharing.ranks[chips[partition]] = {partition / tensor, partition % tensor};
  return sharing;
}

}  // namespace

CollectiveTasks::CollectiveTasks(CommandStream& stream, const CompilerProfile& profile,
                                 const Slice& slice, KernelProgram& program, const Starts& starts)
    : program_(program),
      starts_(starts),
      is_spmd_(!slice.spmd_chips.empty()),
      chips_(is_spmd_ ? slice.spmd_chips : model_chips(slice.topology, slice.tensor)),
      nodes_(slice.topology.nodes()),
      exchange_(stream, unused_hbm_, profile, true),
      barrier_(exchange_, {joined({chips_[0]}, chips_)}, nodes_),
      sharing_(sharing_of(slice, chips_)) {
  exchange_.flags().reassign(barrier_.channels());
  for (Groups groups : program.groupings) {
    for (std::vector<int>& group : groups) {
      for (int& member : group) member = chips_.at(member);
    }
    groupings_.emplace_back(exchange_, slice.topology, std::move(groups));
  }
  if (std::ssize(chips_) == sharing_.chips()) return;
  task::Builder& code = stream.code();
  code.scope([&] {
    code.when_zero(load_partition() + 1,
                   [&] { code.store(isa::kCoreRegisters + isa::kHalt.offset, 0); });
  });
}

Expr CollectiveTasks::load_partition() {
  Shape partitions(nodes_, -1);
  for (std::int64_t partition = 0; const int chip : chips_) partitions[chip] = partition++;
  return own_entry(exchange_.code(), exchange_.code().add_table(partitions));
}

Grouping::Call CollectiveTasks::call_at(int position) const {
  const Kernel& kernel = program_.kernels[position];
  const Array& result = program_.arrays[kernel.operands[1].array];
  return {*kernel.as<kernel::Collective>(), kernel.operands[0].view.shape[0],
          is_spmd_ && (result.is_output || result.is_input),
          starts_.guard[position] == Starts::kHandshake};
}

Grouping& CollectiveTasks::grouping_at(int position) {
  return groupings_.at(program_.kernels[position].as<kernel::Collective>()->grouping);
}

void CollectiveTasks::plan() {
  for (const int position : starts_.order) {
    Kernel& kernel = program_.kernels[position];
    if (!kernel.is<kernel::Collective>()) continue;
    const Grouping::Call call = call_at(position);
    exchange_.set_type(kernel.operands[0].type);
    if (const std::int64_t bytes = grouping_at(position).scratch_bytes(call); bytes > 0) {
      kernel.operands.push_back({Use::kStore, static_cast<int>(program_.arrays.size()),
                                 ElementType::kU8, View::dense({bytes})});
      program_.arrays.push_back({"", ElementType::kU8, bytes});
    }
    for (const KernelOperand& operand :
         std::span(kernel.operands).subspan(call.is_result_private ? 2 : 1))
      guarded_[starts_.guard[position]].push_back(KernelSite::access_to(operand));
  }
}

void CollectiveTasks::add(const KernelSite& site) {
  const std::vector<KernelOperand>& operands = site.kernel.operands;
  const Grouping::Call call = call_at(site.position);
  Grouping& grouping = grouping_at(site.position);
  const std::vector<Channel> channels = grouping.channels_of(call);
  make_room_for({channels.begin(), channels.end()}, site);
  if (operands.size() > 2) exchange_.allocate_from(site.address_of(operands[2]).number());
  exchange_.begin(site.name, site.layer, operands[0].type, site.kernel.is_live,
                  joined(site.all_accesses(), guarded_[site.position]));
  grouping.run(call, site.address_of(operands[0]), site.address_of(operands[1]), rounds_);
  exchange_.end();
}

void CollectiveTasks::prepare_region(const KernelSite& site) {
  int end = program_.end_of_region(site.position);
  if (program_.kernels[end].is<kernel::Else>()) end = program_.end_of_region(end);
  std::set<Channel> channels;
  for (int position = site.position; position < end; ++position) {
    if (!program_.kernels[position].is<kernel::Collective>()) continue;
    for (Channel& channel : grouping_at(position).channels_of(call_at(position)))
      channels.insert(std::move(channel));
  }
  make_room_for(channels, site);
}

void CollectiveTasks::add_body(const KernelSite& site, const std::function<void()>& add_kernels) {
  const std::vector<Channel> before = exchange_.flags().channels();
  const int barriers_before = barriers_;
  add_kernels();
  // Whether the body runs again, or has not run at all, its successor finds the same channels.
  if (barriers_ != barriers_before) reassign_flags(before, site);
}

void CollectiveTasks::make_room_for(const std::set<Channel>& channels, const KernelSite& site) {
  if (!exchange_.flags().has_room_for(channels)) reassign_flags(barrier_.channels(), site);
}

// The barrier's own two channels always come first, so they keep their flags.
void CollectiveTasks::reassign_flags(std::vector<Channel> channels, const KernelSite& site) {
  exchange_.code().drain();
  exchange_.restart_counts();
  exchange_.flags().reassign(std::move(channels));
  exchange_.begin("barrier", site.layer, ElementType::kU8);
  barrier_.send(0, 0, 0);
  exchange_.end();
  ++barriers_;
}

}  // namespace tvp
