#include "compiler/frontends/scalesim/topology_layer.h"

#include "compiler/ir/tensor/layers.h"
#include "support/arithmetic.h"

namespace tvp {

void add_topology_layer(Graph& graph, const TopologyLayer& layer, const std::string& tensor,
                        ElementType type) {
  const Shape& sizes = layer.sizes;
  const bool is_gemm = layer.is_product();
  const Value input = graph.input(tensor + ".input", type,
                                  is_gemm ? Shape{layer.batch * sizes[0], sizes[2]}
                                          : Shape{layer.batch, sizes[0], sizes[1], sizes[4]});
  const Value weights = graph.input(tensor + ".weights", type,
                                    is_gemm ? Shape{sizes[2], sizes[1]} : part(sizes, 2, 6));
  graph.begin_origin({layer.name, is_gemm ? "MatMul" : "Conv"});
  // The last window may hang over the edge, where ONNX would leave it out.
  const auto slide = [&](int axis) {
    return Slide{sizes[2 + axis], sizes[6 + axis], 1, 0,
                 ceil_div(sizes[axis] - sizes[2 + axis], sizes[6 + axis]) + 1};
  };
  const Value output = is_gemm ? contract(unsqueeze(input, 1), transpose(weights, {1, 0}), 1)
                               : convolve_channels_last(input, weights, {slide(0), slide(1)});
  graph.add_output(tensor, kept_precise(output));
}

}  // namespace tvp
