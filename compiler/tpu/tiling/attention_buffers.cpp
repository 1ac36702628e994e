#include "compiler/tpu/tiling/attention_buffers.h"

#include "compiler/ir/tensor/attention.h"
#include "compiler/tpu/tiling/tile_grid.h"
#include "support/input_error.h"

namespace tvp {
namespace {

// Of a tile's scores: enough rows for each MXU to hide the wait for its running sums. More would
// waste more work on the masked side of the diagonal.
constexpr std::int64_t kScoreRows = 2048, kScores = 1 << 20, kMostQueries = 1024, kMostKeys = 2048;
constexpr std::int64_t kFewestToHalve = 16;

Shape half_of(const Kernel& kernel, Shape tile) {
  tile[outer_dim_of(kernel)] = ceil_div(tile[outer_dim_of(kernel)], halves_of(kernel, tile));
  return tile;
}

std::int64_t bytes_in(const AttentionBuffer& buffer, const Shape& tile) {
  std::int64_t bytes = size_of(buffer.type);
  for (int d = 0; d < std::ssize(tile); ++d) bytes *= buffer.has(d) ? tile[d] : 1;
  return buffer_bytes(bytes);
}

std::vector<TileBuffers> lay_out(const Kernel& kernel, const std::vector<AttentionBuffer>& buffers,
                                 const Shape& tile) {
  std::vector<TileBuffers> places;
  std::int64_t offset = 0;
  for (const AttentionBuffer& buffer : buffers) {
    const std::int64_t copies = (buffer.operand != nullptr ? 2 : 1) *
                                (buffer.has(outer_dim_of(kernel)) ? halves_of(kernel, tile) : 1);
    places.push_back({offset, bytes_in(buffer, half_of(kernel, tile)), copies});
    offset += places.back().bytes * copies;
  }
  return places;
}

}  // namespace

bool AttentionBuffer::has(int dim) const {
  return dims.find(kAttentionDims[dim]) != std::string_view::npos;
}

AttentionDim outer_dim_of(const Kernel& kernel) {
  return kernel.as<kernel::Attention>()->part == AttentionPart::kKeyValueGradient ? kKeyDim
                                                                                  : kQueryDim;
}

std::int64_t halves_of(const Kernel& kernel, const Shape& tile) {
  return tile[outer_dim_of(kernel)] >= kFewestToHalve ? 2 : 1;
}

std::vector<AttentionBuffer> attention_buffers(const Kernel& kernel) {
  constexpr std::string_view kQueries = "bhgqd", kKeys = "bhkd", kRows = "bhgq", kByKey = "bhgqk";
  const AttentionPart part = kernel.as<kernel::Attention>()->part;
  const ElementType narrow = kernel.as<kernel::Attention>()->mode == ProductMode::kFp32
                                 ? ElementType::kF32
                                 : ElementType::kBf16;
  std::vector<AttentionBuffer> buffers = {{"q", kQueries}, {"k", kKeys}, {"v", kKeys}};
  const auto add = [&](std::initializer_list<AttentionBuffer> more) {
    buffers.insert(buffers.end(), more);
  };
  if (part != AttentionPart::kResult)
    add({{"d_result", kQueries}, {"log_sums", kRows}, {"row_products", kRows}});
  if (kernel.as<kernel::Attention>()->is_masked)
    add({{"query_positions", "q"}, {"key_positions", "k"}});
  const std::string_view outer = outer_dim_of(kernel) == kKeyDim ? kKeys : kQueries;
  add({{"result", outer}});
  if (buffers.size() < kernel.operands.size())
    add({{"second_result", part == AttentionPart::kResult ? kRows : kKeys}});
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    buffers[i].operand = &kernel.operands[i];
    buffers[i].type = kernel.operands[i].type;
  }
  add({{"scores", kByKey, true}, {"part", outer, true}, {"total", outer}});
  if (part != AttentionPart::kQueryGradient) add({{"weights", kByKey, false, narrow}});
  if (part == AttentionPart::kResult)
    add({{"largest", kRows}, {"fading", kRows}, {"row_sums", kRows}, {"divisors", kRows}});
  if (part != AttentionPart::kResult)
    add({{"d_weights", kByKey, true}, {"d_scores", kByKey, false, narrow}});
  if (part == AttentionPart::kKeyValueGradient)
    add({{"second_part", kKeys, true}, {"second_total", kKeys}});
  return buffers;
}

KernelSchedule schedule_attention(const Kernel& kernel, const ChipConfig& chip,
                                  std::int64_t vmem_bytes) {
  const std::vector<AttentionBuffer> buffers = attention_buffers(kernel);
  const Shape& space = kernel.as<kernel::Attention>()->space;
  const auto fits = [&](const Shape& tile, std::int64_t room) {
    const std::vector<TileBuffers> places = lay_out(kernel, buffers, tile);
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      std::int64_t longest = 1;
      for (int d = 0; d < std::ssize(space); ++d)
        longest = std::max(longest, buffers[i].has(d) ? half_of(kernel, tile)[d] : 1);
      const std::uint64_t share =
          ceil_div(places[i].bytes, longest) * ceil_div<std::int64_t>(longest, chip.mxu.count);
      if (buffers[i].holds_sums && share > chip.mxu.accumulator_size) return false;
    }
    return places.back().offset + places.back().bytes * places.back().count <= room;
  };

  const std::int64_t queries =
      std::min(space[kQueryDim],
               std::clamp<std::int64_t>(kScoreRows / space[kGroupDim] / 16 * 16, 16, kMostQueries));
  const auto most_keys = static_cast<std::int64_t>(
      std::bit_floor<std::uint64_t>(kScores / queries / space[kGroupDim]));
  // A row of one key would leave the VPU's command without its row.
  Shape tile = {1,
                1,
                space[kGroupDim],
                queries,
                std::max<std::int64_t>(std::min({space[kKeyDim], most_keys, kMostKeys}), 2),
                space[kSizeDim]};
  while (!fits(tile, vmem_bytes)) {
    const bool cuts_keys =
        tile[kKeyDim] > std::max<std::int64_t>(tile[kGroupDim] * tile[kQueryDim], 2) ||
        tile[kQueryDim] == 1;
    std::int64_t& side = tile[cuts_keys ? kKeyDim : kQueryDim];
    require(side > (cuts_keys ? 2 : 1),
            "no tile of it fits VMEM and the MXU's accumulators; try --set "
            "compiler.tiled_attention=false");
    side = std::bit_ceil<std::uint64_t>(side) / 2;
  }
  // Few queries, as in decoding, leave room for several heads.
  for (const AttentionDim dim : {kHeadDim, kBatchDim}) {
    for (Shape wider = tile; tile[dim] < space[dim]; tile = wider) {
      wider[dim] = std::min(2 * tile[dim], space[dim]);
      const std::int64_t pieces =
          ceil_div(space[kBatchDim], wider[kBatchDim]) * ceil_div(space[kHeadDim], wider[kHeadDim]);
      if (std::cmp_less(pieces, chip.cores) || element_count(wider) / space[kSizeDim] > kScores ||
          !fits(wider, std::min<std::int64_t>(vmem_bytes / 2, 8 * kMiB)))
        break;
    }
  }
  return {{tile, {}, {}}, lay_out(kernel, buffers, tile)};
}

}  // namespace tvp
