// The graphs of measured kernels. Weights are inputs, so a run needs no data.

#include <fmt/ranges.h>

#include <numbers>

#include "compiler/ir/tensor/layers.h"
#include "runtime/validate/timed_graph.h"
#include "support/input_error.h"

namespace tvp {
namespace {

class KernelGraph {
 public:
  KernelGraph(Graph& graph, ElementType type) : graph_(graph), type_(type) {}

  Value input(const Shape& shape) {
    return graph_.input(fmt::format("input{}", graph_.inputs().size()), type_, shape);
  }
  Value project(const Value& x, std::int64_t width) {
    return matmul(x, input({x.size(-1), width}));
  }
  Value dense(const Value& x, std::int64_t width) {
    const Value product = project(x, width);
    return product + input({width});
  }

  Value conv(const Value& x, std::int64_t filters, std::int64_t kernel, std::int64_t stride,
             std::int64_t padding) {
    require(kernel <= std::min(x.size(1), x.size(2)) + 2 * padding,
            "the kernel is larger than its input");
    const auto slide = [&](int axis) {
      return Slide{kernel, stride, 1, padding, (x.size(axis) + 2 * padding - kernel) / stride + 1};
    };
    return convolve_channels_last(x, input({kernel, kernel, x.size(3), filters}),
                                  {slide(1), slide(2)});
  }

  Value layer_norm(const Value& x) {
    const Value centred = x - mean(x, {1});
    const Value normal = centred * (1 / sqrt(mean(centred * centred, {1}) + 1e-5));
    const Value scaled = normal * input({x.size(1)});
    return scaled + input({x.size(1)});
  }

  // Each is [heads, positions, size].
  static Value attention(const Value& q, const Value& k, const Value& v) {
    return attend_by_scores(q, k, v, {}, 1 / std::sqrt(static_cast<double>(q.size(2))));
  }

  Value encoder_block(const Value& x, std::int64_t heads, std::int64_t size, std::int64_t inner) {
    const auto by_head = [&] {
      return transpose(reshape(dense(x, heads * size), {x.size(0), heads, size}), {1, 0, 2});
    };
    const Value q = by_head(), k = by_head(), v = by_head();
    const Value mixed =
        reshape(transpose(attention(q, k, v), {1, 0, 2}), {x.size(0), heads * size});
    const Value middle = layer_norm(dense(mixed, x.size(1)) + x);
    return layer_norm(dense(maximum(dense(middle, inner), 0), x.size(1)) + middle);
  }

  // As torchvision's, with batch normalisation merged into the convolutions.
  Value resnet(Value x, bool has_bottlenecks) {
    const auto unit = [&](const Value& in, std::int64_t filters, std::int64_t kernel,
                          std::int64_t stride) {
      const Value sums = conv(in, filters, kernel, stride, kernel / 2);
      return sums + input({filters});
    };
    x = move_axis(maximum(unit(x, 64, 7, 2), 0), 3, 1);
    const auto pooled = [&](int axis) { return Slide{3, 2, 1, 1, (x.size(axis) + 1) / 2}; };
    x = reduce(VectorOp::kMax, move_axis(unfold(x, {pooled(2), pooled(3)}, 0), 1, 3), {4, 5});
    x = reshape(x, part(x.shape(), 0, 4));
    for (int stage = 0; stage < 4; ++stage) {
      const std::int64_t width = 64 << stage, out = has_bottlenecks ? 4 * width : width;
      for (int block = 0; block < (has_bottlenecks ? std::array{3, 4, 6, 3}.at(stage) : 2);
           ++block) {
        const std::int64_t stride = stage > 0 && block == 0 ? 2 : 1;
        const Value shortcut = stride == 1 && x.size(3) == out ? x : unit(x, out, 1, stride);
        if (has_bottlenecks) x = maximum(unit(x, width, 1, 1), 0);
        x = maximum(unit(x, width, 3, stride), 0);
        x = maximum(unit(x, out, has_bottlenecks ? 1 : 3, 1) + shortcut, 0);
      }
    }
    return dense(reshape(mean(x, {1, 2}), {x.size(0), x.size(3)}), 1000);
  }

 private:
  Graph& graph_;
  ElementType type_;
};

struct KernelKind {
  std::string name;
  std::vector<std::string> columns;
  Value (*build)(KernelGraph& graph, const Shape& sizes);
};

Value build_resnet(KernelGraph& graph, const Shape& sizes, bool has_bottlenecks) {
  return graph.resnet(graph.input(sizes), has_bottlenecks);
}

const std::vector<KernelKind>& kernel_kinds() {
  using G = KernelGraph&;
  using S = const Shape&;
  static const std::vector<KernelKind> kinds = {
      {"gemm", {"m", "n", "k"}, [](G g, S s) { return g.project(g.input({s[0], s[2]}), s[1]); }},
      {"gated_silu",
       {"tokens", "hidden", "intermediate"},
       [](G g, S s) {
         const Value both = g.project(g.input({s[0], s[1]}), 2 * s[2]);
         const Value gate = slice(both, 1, 0, s[2]);
         return g.project(gate * sigmoid(gate) * slice(both, 1, s[2], s[2]), s[1]);
       }},
      {"gelu_erf",
       {"tokens", "hidden", "intermediate"},
       [](G g, S s) {
         const Value x = g.dense(g.input({s[0], s[1]}), s[2]);
         return g.dense((map(VectorOp::kErf, {x * (1 / std::numbers::sqrt2)}) + 1) * (x * 0.5),
                        s[1]);
       }},
      {"attention",
       {"batch", "heads", "seq", "head_dim"},
       [](G g, S s) {
         const Shape shape = {element_count({s[0], s[1]}), s[2], s[3]};
         const Value q = g.input(shape), k = g.input(shape), v = g.input(shape);
         return KernelGraph::attention(q, k, v);
       }},
      {"copy", {"array_bytes"}, [](G g, S s) { return materialise(g.input({ceil_div(s[0], 4)})); }},
      {"conv",
       {"batch", "height", "width", "in_channels", "out_channels", "kernel", "stride", "padding"},
       [](G g, S s) { return g.conv(g.input(part(s, 0, 4)), s[4], s[5], s[6], s[7]); }},
      // Rows and columns without a kind are a softmax.
      {"softmax", {"rows", "cols"}, [](G g, S s) { return softmax(g.input(s), {1}); }},
      {"layernorm", {"rows", "cols"}, [](G g, S s) { return g.layer_norm(g.input(s)); }},
      {"encoder_block",
       {"heads", "seq", "head_dim", "hidden", "ffn"},
       [](G g, S s) { return g.encoder_block(g.input({s[1], s[3]}), s[0], s[2], s[4]); }},
      {"resnet18",
       {"batch", "height", "width", "in_channels"},
       [](G g, S s) { return build_resnet(g, s, false); }},
      {"resnet50", {"batch", "height", "width", "in_channels"}, [](G g, S s) {
         return build_resnet(g, s, true);
       }}};
  return kinds;
}

Simulated time_kernel(const KernelKind& kind, const Shape& sizes, const std::string& type,
                      bool has_wide_result, const Platform& platform) {
  Graph graph;
  KernelGraph builder(graph, type == "int8" ? ElementType::kI8 : ElementType::kF32);
  graph.begin_origin({kind.name, kind.name});
  const Value result = kind.build(builder, sizes);
  graph.add_output("result", kept_precise(result, has_wide_result));
  return time_graph(graph,
                    type == "f32"   ? Precision::kMixed
                    : type == "fp8" ? Precision::kFp8
                                    : Precision::kBf16,
                    platform);
}

}  // namespace

std::vector<std::string> kernel_size_columns() {
  std::vector<std::string> columns;
  for (const KernelKind& kind : kernel_kinds())
    columns.insert(columns.end(), kind.columns.begin(), kind.columns.end());
  return columns;
}

std::vector<Measurement> measured_kernels(const MeasuredRow& row) {
  const std::string named = row.word("kind") == "resnet" ? row.word("name") : row.word("kind");
  const auto kind = std::ranges::find_if(kernel_kinds(), [&](const KernelKind& one) {
    return named.empty() ? std::ranges::all_of(
                               one.columns,
                               [&](const std::string& column) { return !row.word(column).empty(); })
                         : one.name == named;
  });
  if (kind == kernel_kinds().end()) {
    std::vector<std::string> known;
    for (const KernelKind& one : kernel_kinds()) known.push_back(one.name);
    require(named.empty(), "the kind '{}' is not known; there are {}", named,
            fmt::join(known, ", "));
    for (const KernelKind& one : kernel_kinds()) {
      if (!std::ranges::all_of(one.columns,
                               [&](const std::string& column) { return row.has_column(column); }))
        continue;
      for (const std::string& column : one.columns) row.count(column, 0);
    }
    return {};
  }
  require(!named.empty() || kind->columns[0] != "tokens",
          "kind is missing: gated_silu or gelu_erf");
  require(!named.empty() || kind->columns[0] != "rows" || !row.has_column("kind"),
          "kind is missing: layernorm or softmax");
  constexpr std::array kOfDecoderLayers = {
      "kv_len",     "kv_heads", "experts", "top_k",    "shared_intermediate",
      "activation", "norms",    "qk_norm", "qkv_bias", "window",
      "softcap",    "inputs",   "image"};
  for (const std::string& column :
       joined(kernel_size_columns(), {kOfDecoderLayers.begin(), kOfDecoderLayers.end()}))
    require(column == "batch" || row.word(column).empty() ||
                std::ranges::count(kind->columns, column) > 0,
            "it is read as {}, which has no {}; its sizes are {}", kind->name, column,
            fmt::join(kind->columns, ", "));
  require(!named.empty() || !kind->name.starts_with("resnet"),
          "kind is missing: conv, resnet18 or resnet50");
  Shape sizes;
  for (const std::string& column : kind->columns)
    sizes.push_back(row.count(column, column == "padding" ? 0 : 1));
  const std::string type = kind->name == "copy" ? "f32" : type_in(row, "dtype");
  require(type == "bf16" || type == "f32" ||
              (kind->name == "gemm" && (type == "int8" || type == "fp8" || type == "fp16")),
          "dtype is bf16 or f32, or for a gemm fp16, int8 or fp8, and not '{}'", type);
  const std::string result = type_in(row, "out_dtype");
  require(result == "bf16" || result == "f32" || result == type ||
              (result == "int32" && type == "int8"),
          "out_dtype is bf16 or f32, and not '{}'", result);
  const std::string name = row.name_or(fmt::format("{} {}", kind->name, fmt::join(sizes, "x")));
  if (kind->columns[0] != "batch" && !row.word("batch").empty() && row.count("batch") > 1)
    return {{name, nullptr, fmt::format("{} takes a batch of 1", kind->name)}};
  // DeepBench's matrices are column-major, so its product is the transpose of ours.
  const bool is_deepbench = kind->name == "gemm" && row.has_column("trans_a");
  const auto is_transposed = [&](const char* column) {
    return std::ranges::count(std::array{"", "n", "no", "false", "0"}, row.word(column)) == 0;
  };
  if (is_transposed("trans_a") || is_transposed("trans_b"))
    return {{name, nullptr, "an operand is transposed"}};
  require(!is_deepbench || !row.word("dtype").empty(),
          "DeepBench's files name no type; give --precision");
  if (is_deepbench) std::swap(sizes[0], sizes[1]);
  return {{.name = name,
           .simulate =
               [=, is_wide = result == "f32"](const Platform& platform) {
                 if (platform.is_gpu) return time_gpu_gemm(sizes, type, is_deepbench, platform);
                 require(type != "fp16", "fp16 is for GPUs, and {} is a TPU", platform.name);
                 return time_kernel(*kind, sizes, type, is_wide, platform);
               },
           .runs_on_gpus = kind->name == "gemm"}};
}

}  // namespace tvp
