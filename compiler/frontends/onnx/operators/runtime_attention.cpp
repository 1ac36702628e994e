// ONNX Runtime's attention operators, as its CPU kernels define them.
#include "compiler/frontends/onnx/operators/heads.h"
#include "compiler/frontends/onnx/operators/shared.h"
#include "support/input_error.h"

namespace tvp::onnx {
namespace {

// `positions` is [batch, position]. The tables are the inputs `tables` and `tables + 1`.
Value rotated_at(const Call& call, const Value& x, const Value& positions, std::size_t tables,
                 std::int64_t pairs, bool is_interleaved) {
  const auto rows = [&](std::size_t input) {
    const Value& table = call.ranked(input, 2, 2);
    return slice(gather(table, checked_count(positions, table.size(0)), 0), 2, 0, pairs);
  };
  const Value cosines = rows(tables);
  return rotated(call, x, cosines, rows(tables + 1), is_interleaved);
}

// A cache of `capacity` positions: for each entry of the batch, the first `before` of the old
// cache, then the new positions, then zeros.
Value extended_cache(const Call& call, std::size_t old_input, const Value& added,
                     const Value& before, std::int64_t capacity) {
  Graph& graph = call.graph();
  const std::int64_t batch = added.size(0), count = added.size(2);
  if (!call.has(old_input)) return pad_axis(added, 2, 0, capacity - count, 0);
  const Value& old =
      call.shaped(old_input, {batch, added.size(1), call[old_input].size(2), added.size(3)});
  const Value step = iota(graph, capacity, 2, 4) - before;
  Value spread = added;
  if (count > 1) {
    const Value row = iota(graph, batch, 0, 4) * static_cast<double>(count) +
                      minimum(maximum(step, 0), static_cast<double>(count - 1));
    const Value rows = regroup(move_axis(added, 2, 1), 0, 2, {batch * count});
    spread = move_axis(gather(rows, reshape(row, {batch, capacity}), 0), 1, 2);
  }
  const Value is_old = less(step, 0), is_added = less(step, static_cast<double>(count));
  return select(is_old, pad_axis(old, 2, 0, capacity - old.size(2), 0),
                select(is_added, spread, scalar_like(added, 0)));
}

// A sink is a key with a fixed score and no value.
Value softmax_with_sink(const Value& scores, const Value& sink) {
  const Value largest = maximum(reduce(VectorOp::kMax, scores, {3}), sink);
  const Value terms = exp(scores - largest);
  return terms * (1 / (reduce(VectorOp::kAdd, terms, {3}) + exp(sink - largest)));
}

// Which keys a padding mask lets through: it is a length or a row for each entry of the batch, or
// a row for each query.
Value unpadded_keys(const Call& call, std::size_t input, const Shape& scores) {
  const Value& mask = call.ranked(input, 1, 3);
  const std::int64_t batch = scores[0], queries = scores[2], keys = scores[3];
  if (mask.rank() == 1) {
    require(mask.elements() == batch,
            "a key_padding_mask that is not one length for each sequence is not supported");
    return less(iota(call.graph(), keys, 3, 4), along_axis(as_indices(mask), 0, 4));
  }
  if (mask.rank() == 2) return less(0, regroup(call.shaped(input, {batch, keys}), 1, 0, {1, 1}));
  return less(0, unsqueeze(call.shaped(input, {batch, queries, keys}), 1));
}

}  // namespace

void group_query_attention(Call& call) {
  enum Input : std::uint8_t {
    kQuery,
    kKey,
    kValue,
    kPastKey,
    kPastValue,
    kLastKeys,
    kTotal,
    kCosines,
    kSines,
    kPositions,
    kScoreBias,
    kSink
  };
  for (std::size_t i = kSink + 1; i < call.input_count(); ++i)
    call.refuse_input(i, "cache scales, norms or query lengths");
  call.refuse_flag("qk_output");
  Graph& graph = call.graph();
  const std::int64_t heads = head_count(call, "num_heads"),
                     key_heads = head_count(call, "kv_num_heads");
  const Value all =
      split_heads(call.ranked(kQuery, 3, 3), call.has(kKey) ? heads : heads + 2 * key_heads);
  const std::int64_t batch = all.size(0), count = all.size(2);
  const auto heads_of = [&](Input input, std::int64_t first) {
    return call.has(kKey)
               ? split_heads(call.shaped(input, {batch, count, key_heads * all.size(3)}), key_heads)
               : slice(all, 1, first, key_heads);
  };
  Value query = slice(all, 1, 0, heads), key = heads_of(kKey, heads);

  // The first prompt has no past, and may be padded on the right.
  const std::int64_t total = bounded(call.fixed_integer(kTotal), "total_sequence_length", count);
  const bool is_first = total == count;
  require(call.has(kPastKey) == call.has(kPastValue) && (is_first || call.has(kPastKey)),
          "past_key or past_value is missing");
  const std::int64_t past = call.has(kPastKey) ? call.ranked(kPastKey, 4, 4).size(2) : 0;
  require(total <= past + count, "total_sequence_length is {}, with {} past positions and {} new",
          total, past, count);
  const std::int64_t capacity = std::max(total, past);
  if (call.has(kPastValue)) call.ranked(kPastValue, 4, 4);
  // After the first prompt, a sequence includes all of its new positions.
  const std::int64_t least = is_first ? 0 : count - 1;
  const Value beyond_least = checked_count(
      as_indices(reshape(call[kLastKeys], {batch, 1, 1, 1})) - static_cast<double>(least),
      total - least);
  const Value last_key = beyond_least + static_cast<double>(least);
  const Value before = is_first ? scalar_like(last_key, 0) : beyond_least;
  const Value position = before + iota(graph, count, 2, 4);

  if (call.flag("do_rotary")) {
    Value positions = broadcast_to(reshape(position, {position.size(0), count}), {batch, count});
    if (call.has(kPositions)) {
      // The first prompt counts on from the first of the given positions, in every sequence.
      const Value given = as_indices(call.shaped(kPositions, {batch, count}));
      positions = is_first ? positions + slice(slice(given, 0, 0, 1), 1, 0, 1) : given;
    }
    for (Value* x : {&query, &key})
      *x = rotated_at(call, *x, positions, kCosines, call.ranked(kCosines, 2, 2).size(1),
                      call.flag("rotary_interleaved"));
  }
  const Value keys = extended_cache(call, kPastKey, key, before, capacity);
  const Value values =
      extended_cache(call, kPastValue, heads_of(kValue, heads + key_heads), before, capacity);

  const Value index = iota(graph, total, 3, 4);
  const bool is_causal = call.flag("causal", true);
  Value is_seen = less_equal(index, is_causal ? minimum(position, last_key) : last_key);
  if (const std::int64_t window = call.integer("local_window_size", -1); window != -1) {
    require(is_causal, "local_window_size needs causal");
    is_seen = is_seen &
              less(position - static_cast<double>(bounded(window, "local_window_size", 1)), index);
  }
  Value scores = capped(call, scaled_scores(call, query, slice(keys, 2, 0, total), true));
  if (call.has(kScoreBias))
    scores =
        scores + broadcast_to(slice(call.ranked(kScoreBias, 4, 4), 3, 0, total), scores.shape());
  scores = select(is_seen, scores, scalar_like(scores, kMasked));
  const Value weights =
      call.has(kSink) ? softmax_with_sink(scores, along_axis(call.shaped(kSink, {heads}), 1, 4))
      : call.integer("smooth_softmax", 0) == 1 ? softmax_with_sink(scores, scalar_like(scores, 0))
                                               : softmax_or_zeros(scores);
  call.give(merge_heads(weighted_values(weights, slice(values, 2, 0, total))));
  call.give(keys, 1);
  call.give(values, 2);
}

void multi_head_attention(Call& call) {
  enum Input : std::uint8_t {
    kQuery,
    kKey,
    kValue,
    kInputBias,
    kPadding,
    kScoreBias,
    kPastKey,
    kPastValue
  };
  call.refuse_input(kPastValue + 1, "past_sequence_length");
  call.refuse_input(kPastValue + 2, "cache_indirection");
  require(call.has(kKey) && call.has(kValue), "packed queries, keys and values are not supported");
  const std::int64_t heads = head_count(call, "num_heads");
  const std::int64_t hidden = call.ranked(kQuery, 3, 3).size(2);
  for (const Input input : {kKey, kValue})
    require(call.ranked(input, 3, 4).size(0) == call[kQuery].size(0),
            "the queries, keys and values differ in batch size");
  const std::int64_t value_width = call[kValue].size(-1) * (call[kValue].rank() == 4 ? heads : 1);
  // Keys and values that come split into heads have had their bias already.
  const auto projected = [&](Input input) {
    const Value& x = call.ranked(input, 3, 4);
    if (!call.has(kInputBias) || x.rank() == 4) return split_heads(x, heads);
    const Value bias =
        slice(call.shaped(kInputBias, {2 * hidden + value_width}), 0, input * hidden, x.size(2));
    return split_heads(call.rounded(x.type(), x + bias), heads);
  };
  const auto with_past = [&](Input input, Input past) {
    return call.has(past) ? concat({call.ranked(past, 4, 4), projected(input)}, 2)
                          : projected(input);
  };
  const Value query = projected(kQuery);
  const Value keys = with_past(kKey, kPastKey), values = with_past(kValue, kPastValue);

  Value scores = scaled_scores(call, query, keys, true);
  if (call.has(kScoreBias))
    scores = scores + broadcast_to(call.ranked(kScoreBias, 4, 4), scores.shape());
  if (call.has(kPadding))
    scores = select(unpadded_keys(call, kPadding, scores.shape()), scores,
                    scores + call.real("mask_filter_value", -10000));
  if (call.flag("unidirectional")) {
    const auto past = static_cast<double>(call.has(kPastKey) ? call[kPastKey].size(2) : 0);
    const Value row = iota(call.graph(), scores.size(2), 2, 4);
    // The last query sees every key, even if there are more new keys than queries.
    const Value is_seen = less_equal(iota(call.graph(), scores.size(3), 3, 4), row + past) |
                          equal(row, static_cast<double>(scores.size(2) - 1));
    scores = select(is_seen, scores, scalar_like(scores, kMasked));
  }
  call.give(merge_heads(weighted_values(softmax_or_zeros(scores), values)));
  call.give(keys, 1);
  call.give(values, 2);
}

void runtime_rotary_embedding(Call& call) {
  call.refuse_flag("is_packed_batching");
  require(call.real("scale", 1) == 1, "a scale other than 1 is not supported");
  const Value& input = call.ranked(0, 3, 4);
  const std::int64_t table_pairs = bounded(call.ranked(2, 2, 2).size(1), "the tables' width", 1);
  const std::int64_t heads =
      call.flag("num_heads") ? head_count(call, "num_heads") : input.size(-1) / (2 * table_pairs);
  const Value x = split_heads(input, std::max<std::int64_t>(heads, 1));
  const std::int64_t turned =
      bounded(call.integer("rotary_embedding_dim", 0), "rotary_embedding_dim", 0);
  const std::int64_t pairs = (turned == 0 ? x.size(3) : turned) / 2;
  require(table_pairs == pairs || table_pairs == x.size(3) / 2,
          "tables of {} columns do not suit heads of {}", table_pairs, x.size(3));
  // A single position is that of the first token.
  const Value positions = call[1].elements() == 1 ? reshape(as_indices(call[1]), {}) +
                                                        iota(call.graph(), x.size(2), 1, 2)
                                                  : call.shaped(1, {x.size(0), x.size(2)});
  const Value y = rotated_at(call, x, positions, 2, pairs, call.flag("interleaved"));
  call.give(input.rank() == 4 ? y : merge_heads(y));
}

}  // namespace tvp::onnx
