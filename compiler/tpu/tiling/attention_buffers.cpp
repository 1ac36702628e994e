#include "compiler/tpu/tiling/attention_buffers.h"

#include "compiler/tpu/tiling/tile_grid.h"
#include "support/input_error.h"

namespace tvp {
namespace {

// Of a tile's scores: enough rows for each MXU to hide the wait for its running sums. More would
// waste more work on the masked side of the diagonal.
constexpr std::int64_t kScoreRows = 2048, kScores = 1 << 20, kMostQueries = 1024, kMostKeys = 2048;
constexpr std::int64_t kFewestToHalve = 16;

class AttentionTiles {
 public:
  AttentionTiles(const Kernel& kernel, const Target& target)
      : kernel_(kernel),
        attention_(*kernel.as<kernel::Attention>()),
        chip_(target.chip),
        buffers_(attention_buffers(kernel)),
        block_(attention_.part == AttentionPart::kResult
                   ? static_cast<std::int64_t>(target.profile.attention_block)
                   : 0) {}

  KernelSchedule choose(std::int64_t vmem_bytes) const {
    Shape tile = first_tile();
    while (!fits(tile, vmem_bytes)) shrink(tile);
    if (block_ == 0) add_heads(tile, vmem_bytes);
    return {{tile, {}, {}}, lay_out(tile), halves_of(tile)};
  }

 private:
  Shape first_tile() const {
    Shape tile = attention_.space;
    const std::int64_t all_queries = tile[kQueryDim];
    tile[kBatchDim] = tile[kHeadDim] = 1;
    // A Pallas kernel takes one head at a time, or in decoding the heads that share their keys.
    if (block_ > 0 && all_queries > 1) tile[kGroupDim] = 1;
    const std::int64_t most_queries =
        block_ > 0
            ? block_
            : std::clamp<std::int64_t>(kScoreRows / tile[kGroupDim] / 16 * 16, 16, kMostQueries);
    tile[kQueryDim] = std::min(all_queries, most_queries);
    const auto most_keys = static_cast<std::int64_t>(
        std::bit_floor<std::uint64_t>(kScores / tile[kQueryDim] / tile[kGroupDim]));
    tile[kKeyDim] = std::min(tile[kKeyDim], block_ > 0 ? block_ : std::min(most_keys, kMostKeys));
    // A row of one key would leave the VPU's command without its row.
    tile[kKeyDim] = std::max<std::int64_t>(tile[kKeyDim], 2);
    return tile;
  }

  void shrink(Shape& tile) const {
    const bool has_least_keys = tile[kKeyDim] <= 2;
    const bool cuts_keys = !has_least_keys && (tile[kKeyDim] >= tile[kGroupDim] * tile[kQueryDim] ||
                                               tile[kQueryDim] == 1);
    // The gradient of the keys sums over the whole group.
    const bool cuts_group = tile[kQueryDim] == 1 && outer_dim_of(kernel_) == kQueryDim;
    std::int64_t& side = tile[cuts_keys ? kKeyDim : cuts_group ? kGroupDim : kQueryDim];
    require(side > 1,
            "no tile of it fits VMEM and the MXU's accumulators; try --set "
            "compiler.tiled_attention=false");
    side = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(side) / 2);
  }

  // Few queries, as in decoding, leave room for several heads.
  void add_heads(Shape& tile, std::int64_t vmem_bytes) const {
    const Shape& space = attention_.space;
    for (const AttentionDim dim : {kHeadDim, kBatchDim}) {
      for (Shape wider = tile; tile[dim] < space[dim]; tile = wider) {
        wider[dim] = std::min(2 * tile[dim], space[dim]);
        const std::int64_t pieces = ceil_div(space[kBatchDim], wider[kBatchDim]) *
                                    ceil_div(space[kHeadDim], wider[kHeadDim]);
        if (std::cmp_less(pieces, chip_.cores) ||
            element_count(part(wider, 0, kSizeDim)) > kScores ||
            !fits(wider, std::min<std::int64_t>(vmem_bytes / 2, 8 * kMiB)))
          break;
      }
    }
  }

  std::int64_t halves_of(const Shape& tile) const {
    return block_ == 0 && tile[outer_dim_of(kernel_)] >= kFewestToHalve ? 2 : 1;
  }

  Shape half_of(Shape tile) const {
    std::int64_t& outer = tile[outer_dim_of(kernel_)];
    outer = ceil_div(outer, halves_of(tile));
    return tile;
  }

  std::vector<TileBuffers> lay_out(const Shape& tile) const {
    const Shape half = half_of(tile);
    std::vector<TileBuffers> places;
    std::int64_t offset = 0;
    for (const AttentionBuffer& buffer : buffers_) {
      std::int64_t bytes = element_pitch(buffer, chip_);
      for (int d = 0; d < std::ssize(tile); ++d) bytes *= buffer.has(d) ? half[d] : 1;
      const std::int64_t copies = (buffer.operand != nullptr ? 2 : 1) *
                                  (buffer.has(outer_dim_of(kernel_)) ? halves_of(tile) : 1);
      places.push_back({offset, buffer_bytes(bytes), copies});
      offset += places.back().bytes * copies;
    }
    return places;
  }

  bool fits(const Shape& tile, std::int64_t room) const {
    const std::vector<TileBuffers> places = lay_out(tile);
    const Shape half = half_of(tile);
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
      std::int64_t longest = 1;
      for (int d = 0; d < std::ssize(tile); ++d)
        longest = std::max(longest, buffers_[i].has(d) ? half[d] : 1);
      const std::uint64_t share =
          ceil_div(places[i].bytes, longest) * ceil_div<std::int64_t>(longest, chip_.mxu.count);
      if (buffers_[i].holds_sums && share > chip_.mxu.accumulator_size) return false;
    }
    return places.back().offset + places.back().bytes * places.back().count <= room;
  }

  const Kernel& kernel_;
  const kernel::Attention& attention_;
  const ChipConfig& chip_;
  std::vector<AttentionBuffer> buffers_;
  std::int64_t block_;  // 0 unless it follows `compiler.attention_block`
};

std::string dims_of(const View& view) {
  std::string dims;
  for (int d = 0; d < view.rank(); ++d) {
    if (view.varies(d)) dims += kAttentionDims[d];
  }
  return dims;
}

}  // namespace

bool AttentionBuffer::has(int dim) const {
  return dims.find(kAttentionDims[dim]) != std::string_view::npos;
}

AttentionDim outer_dim_of(const Kernel& kernel) {
  return kernel.as<kernel::Attention>()->part == AttentionPart::kKeyValueGradient ? kKeyDim
                                                                                  : kQueryDim;
}

std::string change_operand(int number) { return fmt::format("operand{}", number); }

std::int64_t element_pitch(const AttentionBuffer& buffer, const ChipConfig& chip) {
  const bool is_row_scratch = buffer.operand == nullptr && buffer.dims == "bhgq";
  return size_of(buffer.type) * (is_row_scratch ? static_cast<std::int64_t>(chip.vpu.lanes) : 1);
}

std::vector<AttentionBuffer> attention_buffers(const Kernel& kernel) {
  constexpr const char *kQueries = "bhgqd", *kKeys = "bhkd", *kRows = "bhgq", *kByKey = "bhgqk";
  const AttentionPart part = kernel.as<kernel::Attention>()->part;
  const bool has_change = kernel.as<kernel::Attention>()->change != nullptr;
  const ElementType narrow = kernel.as<kernel::Attention>()->mode == ProductMode::kFp32
                                 ? ElementType::kF32
                                 : ElementType::kBf16;
  std::vector<AttentionBuffer> buffers = {
      {"q", kQueries}, {"k", kKeys}, {"v", has_change ? "bhke" : kKeys}};
  const auto add = [&](std::initializer_list<AttentionBuffer> more) {
    buffers.insert(buffers.end(), more);
  };
  if (part != AttentionPart::kResult)
    add({{"d_result", kQueries}, {"log_sums", kRows}, {"row_products", kRows}});
  if (kernel.as<kernel::Attention>()->is_masked)
    add({{"query_positions", "q"}, {"key_positions", "k"}});
  for (int i = 1; has_change && buffers.size() + 1 < kernel.operands.size(); ++i)
    add({{change_operand(i), dims_of(kernel.operands[buffers.size()].view)}});
  const char* outer = has_change ? "bhgqe" : outer_dim_of(kernel) == kKeyDim ? kKeys : kQueries;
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

KernelSchedule schedule_attention(const Kernel& kernel, const Target& target,
                                  std::int64_t vmem_bytes) {
  return AttentionTiles(kernel, target).choose(vmem_bytes);
}

}  // namespace tvp
