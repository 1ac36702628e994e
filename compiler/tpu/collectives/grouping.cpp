#include "compiler/tpu/collectives/grouping.h"

namespace tvp {
namespace {

using enum CollectiveKind;
using enum Channel::Kind;

bool is_direct(const kernel::Collective& collective) {
  return collective.is_direct || collective.kind == kAllToAll;
}

}  // namespace

RingCollectives& Grouping::rings() {
  return rings_ ? *rings_
                : rings_.emplace(exchange_, grid_of(topology_, groups_), topology_.nodes());
}

GroupExchange& Grouping::direct() {
  return direct_ ? *direct_ : direct_.emplace(exchange_, groups_, topology_.nodes());
}

Permutation& Grouping::permutation() {
  return permutation_ ? *permutation_ : permutation_.emplace(exchange_, groups_, topology_.nodes());
}

std::int64_t Grouping::shard_of(const Call& call) const {
  return call.collective.kind == kAllGather ? call.elements : ceil_div(call.elements, ranks());
}

std::int64_t Grouping::result_elements(const Call& call) const {
  return call.collective.kind == kPermute ? call.elements : ranks() * shard_of(call);
}

bool Grouping::reorders(const Call& call) {
  const CollectiveKind kind = call.collective.kind;
  return (kind == kReduceScatter || (kind == kAllGather && !call.collective.is_direct)) &&
         rings().grid().groups != groups_;
}

// A reduce-scatter's result is written by its own chip alone.
bool Grouping::stages_result(const Call& call) {
  return call.collective.kind != kReduceScatter && (call.is_result_private || reorders(call));
}

std::vector<Channel> Grouping::channels_of(const Call& call) {
  if (call.collective.kind == kPermute) return permutation().channels();
  if (!is_direct(call.collective)) return rings().channels();
  std::vector<Channel> channels = {direct().channel(kGroupEven), direct().channel(kGroupOdd)};
  if (call.shakes_hands) channels.push_back(direct().channel(kGroupReady));
  return channels;
}

std::int64_t Grouping::scratch_bytes(const Call& call) {
  const std::int64_t whole =
      ExchangeStream::room_for(result_elements(call) * size_of(exchange_.type()));
  return (stages_result(call) || reorders(call) ? whole : 0) +
         (call.collective.sums()
              ? rings().scratch_bytes(shard_of(call), call.collective.kind == kReduceScatter)
              : 0);
}

void Grouping::run(const Call& call, const Expr& source, const Expr& result,
                   std::map<Channel, int>& rounds) {
  const std::int64_t shard = shard_of(call);
  const Expr target = stages_result(call)
                          ? exchange_.allocate(result_elements(call) * size_of(exchange_.type()))
                          : result;
  if (call.collective.kind == kPermute) {
    permutation().send(source, target.number(), call.elements);
  } else if (is_direct(call.collective)) {
    if (call.shakes_hands) direct().handshake();
    direct().all_to_all(
        {{source, target.number(), shard, call.collective.kind == kAllToAll ? shard : 0}},
        rounds[direct().channel(kGroupEven)]++ % 2 == 0 ? kGroupEven : kGroupOdd);
  } else {
    run_on_rings(call, source, target);
  }
  if (!stages_result(call)) return;
  reorders(call) ? reorder(target, result, shard, true)
                 : exchange_.copy_locally(target, result, result_elements(call));
  exchange_.end_phase();
}

void Grouping::run_on_rings(const Call& call, const Expr& source, const Expr& result) {
  const std::int64_t shard = shard_of(call);
  if (call.shakes_hands && !exchange_.profile().has_ring_handshakes) rings().handshake();
  if (call.collective.kind == kAllReduce) return rings().all_reduce(source, result.number(), shard);
  if (call.collective.kind == kAllGather) return rings().all_gather(source, result.number(), shard);
  if (!reorders(call)) return rings().reduce_scatter(source, result, shard);
  const std::int64_t terms = exchange_.allocate(call.elements * size_of(exchange_.type()));
  reorder(source, terms, shard, false);
  exchange_.end_phase();
  rings().reduce_scatter(terms, result, shard);
}

void Grouping::reorder(const Expr& source, const Expr& target, std::int64_t shard,
                       bool to_rank_order) {
  task::Builder& code = exchange_.code();
  if (!rank_tables_) {
    Shape group_of(topology_.nodes()), rank_of(topology_.nodes()), ranks_by_place;
    for (std::int64_t group = 0; group < std::ssize(groups_); ++group) {
      for (std::int64_t rank = 0; const int chip : groups_[group]) {
        group_of[chip] = group;
        rank_of[chip] = rank++;
      }
      for (const int chip : rings().grid().groups[group]) ranks_by_place.push_back(rank_of[chip]);
    }
    rank_tables_ = {code.add_table(group_of), code.add_table(ranks_by_place)};
  }
  const std::pair<std::int64_t, std::int64_t> tables = *rank_tables_;
  const std::int64_t bytes = shard * size_of(exchange_.type());
  code.loop(0, ranks(), [&](const Expr& place) {
    const Expr rank = code.entry_of(tables.second, own_entry(code, tables.first) * ranks() + place);
    exchange_.copy_locally((to_rank_order ? place : rank) * bytes + source,
                           (to_rank_order ? rank : place) * bytes + target, shard);
  });
}

}  // namespace tvp
