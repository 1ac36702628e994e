// One decoder layer at batch 1, dense or with experts. Its weights and its cache are inputs.
#include "compiler/ir/tensor/layers.h"
#include "runtime/validate/decoder_parts.h"
#include "runtime/validate/timed_graph.h"
#include "support/input_error.h"

namespace tvp {
namespace {

using enum ElementType;

// JAX's grouped product, megablox, cuts the sorted tokens into tiles of this many rows. It reads an
// expert's weights again for each tile that has any of that expert's tokens.
constexpr std::int64_t kExpertTileRows = 256, kFewestTileRows = 8;
constexpr std::int64_t kMostPositions = 1 << 20, kWidest = 1 << 20;

struct LayerShape {
  bool decodes, has_bias, has_gelu, norms_branches;
  std::int64_t tokens, keys, hidden, heads, key_heads, head_size, intermediate;
  std::int64_t experts, top_k, shared_intermediate;
  std::string head_norm;
  decoder::AttentionRules attention;
};

class LayerGraph {
 public:
  LayerGraph(Graph& graph, const LayerShape& shape) : graph_(graph), shape_(shape) {}

  void build() {
    graph_.mark_as_traced();
    const Value x = input({shape_.tokens, shape_.hidden});
    const Value middle = add_branch(x, attention(norm(x)));
    const Value normal = norm(middle);
    graph_.add_output("result",
                      add_branch(middle, shape_.experts > 0 ? experts(normal)
                                                            : gated(normal, shape_.intermediate)));
  }

 private:
  void begin(const std::string& name) { graph_.begin_origin({name, name}); }
  Value input(const Shape& shape, ElementType type = kBf16) {
    return graph_.input(fmt::format("input{}", graph_.inputs().size()), type, shape);
  }
  Value norm(const Value& x) {
    begin("norm");
    return decoder::rms_norm(x, input({x.size(-1)}));
  }
  Value project(const Value& x, std::int64_t width, bool has_bias = false) {
    begin("projection");
    const Value sums = matmul(x, input({x.size(-1), width}));
    return cast(has_bias ? sums + input({width}) : sums, kBf16);
  }
  Value add_branch(const Value& x, const Value& branch) {
    return cast(x + (shape_.norms_branches ? norm(branch) : branch), kBf16);
  }

  Value attention(const Value& x) {
    const std::int64_t size = shape_.head_size;
    const Value cosines = input({shape_.tokens, size}, kF32), sines = input(cosines.shape(), kF32);
    const auto by_head = [&](std::int64_t heads) {
      return regroup(project(x, heads * size, shape_.has_bias), 1, 1, {heads, size});
    };
    const auto turned = [&](std::int64_t heads) {
      Value y = by_head(heads);
      if (shape_.head_norm == "rms") y = norm(y);
      begin("rotary");
      y = decoder::rotate(y, cosines, sines);
      return shape_.head_norm == "l2" ? decoder::rms_norm(y, {}) : y;
    };
    const Value q = turned(shape_.heads);
    Value k = turned(shape_.key_heads), v = by_head(shape_.key_heads);
    if (shape_.decodes) {  // The new key and value are made, and the cache is only read.
      for (Value* newest : {&k, &v}) {
        graph_.add_output(newest == &k ? "key" : "value", *newest);
        *newest = move_axis(input({shape_.key_heads, shape_.keys, size}), 0, 1);
      }
    }
    begin("attention");
    const Value mixed = decoder::attend(move_axis(q, 0, 1), move_axis(k, 0, 1), move_axis(v, 0, 1),
                                        shape_.attention);
    return project(regroup(move_axis(mixed, 0, 1), 1, 2, {shape_.heads * size}), shape_.hidden);
  }

  Value gated_by(const Value& x, const std::function<Value(const Value&, std::int64_t)>& product,
                 std::int64_t width) const {
    const Value gate = product(x, width), up = product(x, width);
    const Value opening = shape_.has_gelu ? decoder::gelu_tanh(gate) : decoder::silu(gate);
    return product(cast(opening * up, kBf16), shape_.hidden);
  }
  Value gated(const Value& x, std::int64_t width) {
    return gated_by(x, [this](const Value& y, std::int64_t n) { return project(y, n); }, width);
  }

  // The router and the sort run, but the tokens go where an even routing would send them. The
  // measured routing is not known, and so a run needs no values.
  Value experts(const Value& x) {
    const Value logits = project(x, shape_.experts);
    begin("router");
    const auto [weights, ids] = decoder::route(logits, shape_.top_k);
    graph_.add_output("order", decoder::order_by_expert(ids));

    const std::int64_t rows = ids.elements(), chosen = std::min(rows, shape_.experts);
    const std::int64_t tiles = std::min(rows, chosen + ceil_div(rows, kExpertTileRows) - 1);
    const std::int64_t tile_rows = std::max(ceil_div(rows, tiles), kFewestTileRows);
    begin("dispatch");
    const Value tokens = decoder::evenly_spread(graph_, tiles * tile_rows, shape_.tokens);
    const Value expert_of_tile = decoder::evenly_spread(graph_, tiles, chosen);
    const auto grouped_product = [&](const Value& y, std::int64_t width) {
      begin("experts");
      return cast(matmul(y, gather(input({chosen, y.size(2), width}), expert_of_tile, 0)), kBf16);
    };
    const Value results = gated_by(regroup(gather(x, tokens, 0), 0, 1, {tiles, tile_rows}),
                                   grouped_product, shape_.intermediate);
    begin("combine");
    const Value places = decoder::evenly_spread(graph_, rows, tiles * tile_rows);
    const Value sum = decoder::weighted_sum(
        gather(regroup(results, 0, 2, {tiles * tile_rows}), places, 0), weights);
    return shape_.shared_intermediate > 0 ? gated(x, shape_.shared_intermediate) + sum : sum;
  }

  Graph& graph_;
  const LayerShape& shape_;
};

LayerShape shape_in(const MeasuredRow& row) {
  const auto size = [&](const char* column, std::int64_t most = kWidest) {
    require(row.count(column) <= most, "{} is {}, and the limit is {}", column, row.count(column),
            most);
    return row.count(column);
  };
  const auto optional_size = [&](const char* column) {
    return row.word(column).empty() || row.count(column, 0) == 0 ? 0 : size(column);
  };
  const LayerShape shape = {
      .decodes = row.choice("phase", {"prefill", "decode"}) == "decode",
      .has_bias = row.is_set("qkv_bias"),
      .has_gelu = row.choice("activation", {"silu", "gelu_tanh"}) == "gelu_tanh",
      .norms_branches = row.choice("norms", {"2", "4"}) == "4",
      .tokens = size("q_len", kMostPositions),
      .keys = size("kv_len", kMostPositions),
      .hidden = size("hidden"),
      .heads = size("heads"),
      .key_heads = size("kv_heads"),
      .head_size = size("head_dim"),
      .intermediate = size("intermediate"),
      .experts = optional_size("experts"),
      .top_k = optional_size("top_k"),
      .shared_intermediate = optional_size("shared_intermediate"),
      .head_norm = row.choice("qk_norm", {"none", "rms", "l2"}),
      .attention = {
          optional_size("window"),
          row.word("softcap").empty() || row.word("softcap") == "0" ? 0 : row.number("softcap")}};
  require(shape.decodes ? shape.tokens <= shape.keys : shape.tokens == shape.keys,
          "q_len must be {} kv_len", shape.decodes ? "at most" : "the same in a prefill as");
  require(shape.heads % shape.key_heads == 0 && shape.head_size % 2 == 0,
          "heads must be a multiple of kv_heads, and head_dim even");
  require(shape.experts == 0 || (shape.top_k > 0 && shape.top_k <= shape.experts),
          "top_k must be from 1 to experts");
  require(shape.experts > 0 || (shape.top_k == 0 && shape.shared_intermediate == 0),
          "top_k and shared_intermediate need experts");
  require(shape.tokens * shape.top_k <= kMostPositions,
          "q_len times top_k is above the limit of {}", kMostPositions);
  require(type_in(row, "dtype") == "bf16", "a decoder layer's dtype must be bf16");
  return shape;
}

}  // namespace

std::vector<Measurement> measured_decoder_layers(const MeasuredRow& row) {
  if (row.word("q_len").empty() && row.word("phase").empty()) return {};
  const LayerShape shape = shape_in(row);
  const std::string name =
      row.name_or(fmt::format("{} {} {}", row.text("model").empty() ? "layer" : row.text("model"),
                              shape.decodes ? "decode" : "prefill", shape.keys));
  if (!row.word("batch").empty() && row.count("batch") > 1)
    return {{name, nullptr, "a decoder layer takes a batch of 1"}};
  return {{name, [shape](const Platform& platform) {
             Graph graph;
             LayerGraph(graph, shape).build();
             return time_graph(graph, Precision::kDeclared, platform);
           }}};
}

}  // namespace tvp
