#include "compiler/tpu/tiling/tiling.h"

#include <array>
#include <bit>
#include <limits>

#include "compiler/tpu/tiling/product_units.h"
#include "compiler/tpu/tiling/tiling_cost.h"
#include "models/isa/commands.h"
#include "support/input_error.h"

namespace tvp {
namespace {

// The MXU keeps a product unless the lanes are clearly quicker, as they have other work too.
constexpr double kGainInLanes = 0.9;

// The ways to cut the dimensions of one role, from whole to tiny. Each cuts one dimension, keeps
// those inside it whole, and takes those outside it one at a time; so the pieces of k are
// consecutive, and a sum's order does not depend on the cut.
std::vector<Shape> cuts_of(const Shape& sizes, std::int64_t alignment, std::int64_t smallest) {
  std::vector<Shape> cuts = {sizes};
  Shape cut = sizes;
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    for (std::int64_t pieces = 2; cut[d] > 1;
         pieces += std::max<std::int64_t>(1, std::bit_floor<std::uint64_t>(pieces) / 2)) {
      std::int64_t size = ceil_div(sizes[d], pieces);
      if (d + 1 == sizes.size()) {
        size =
            size > alignment / 2 ? round_up(size, alignment) : std::bit_ceil<std::uint64_t>(size);
      }
      if (size >= cut[d]) continue;
      cut[d] = size;
      if (element_count(cut) < smallest) return cuts;
      cuts.push_back(cut);
    }
  }
  return cuts;
}

class Search {
 public:
  Search(const Kernel& kernel, const std::vector<OperandPlace>& places, const Target& target,
         std::int64_t vmem_bytes, bool in_lanes)
      : nest_(*kernel.as<kernel::Nest>()),
        operands_(kernel.operands),
        chip_(target.chip),
        cost_(kernel, places, target, vmem_bytes),
        uses_mxus_(nest_.product && !in_lanes),
        tiling_{nest_.space, {}, {}, in_lanes ? Axes() : unpacked_taps(kernel, target), in_lanes} {
    for (const Role role : {Role::kBatch, Role::kM, Role::kN, Role::kK})
      dims_.push_back(nest_.dims_with(role));
    orders_.push_back(joined(joined(dims_[0], dims_[1]), dims_[2]));
    if (!dims_[1].empty() && !dims_[2].empty())
      orders_.push_back(joined(joined(dims_[0], dims_[2]), dims_[1]));
  }

  std::optional<Tiling> run(bool tries_tiny_tiles) {
    const auto lanes = static_cast<std::int64_t>(chip_.vpu.lanes);
    const auto sublanes = static_cast<std::int64_t>(chip_.vpu.sublanes);
    std::array<std::int64_t, 4> alignments = {1, lanes, lanes, lanes};  // by role
    if (uses_mxus_) {
      const auto [on_rows, on_cols, streamed] = chip_.mxu.map(1, 2, 3);
      alignments.at(on_rows) = static_cast<std::int64_t>(chip_.mxu.rows);
      alignments.at(on_cols) = static_cast<std::int64_t>(chip_.mxu.cols);
      alignments.at(streamed) = sublanes;
    }
    cuts_.clear();
    for (std::size_t role = 0; role < dims_.size(); ++role) {
      const bool is_summed = static_cast<Role>(role) == Role::kK;
      // Tiles narrower than the array waste it, and are a last resort.
      std::int64_t smallest = tries_tiny_tiles || !uses_mxus_ ? 1 : alignments[role];
      if (is_summed && !uses_mxus_) smallest = kMaxTensorElements;
      cuts_.push_back(cuts_of(permuted(nest_.space, dims_[role]), alignments[role], smallest));
      // An operand in another layout than the result needs long runs too.
      for (const Axes& order : is_summed ? std::vector<Axes>() : other_orders(dims_[role])) {
        const Shape sizes = permuted(permuted(nest_.space, dims_[role]), order);
        for (const Shape& cut : cuts_of(sizes, alignments[role], smallest))
          cuts_.back().push_back(permuted(cut, inverse(order)));
      }
    }
    visit(0);
    return best_;
  }
  double best_cost() const { return best_cost_; }

 private:
  // Each has the dimension last along which some operand is contiguous, if that is not last anyway.
  std::vector<Axes> other_orders(const Axes& dims) const {
    std::vector<Axes> orders;
    for (int i = 0; i + 1 < std::ssize(dims); ++i) {
      const auto is_contiguous = [&](const KernelOperand& operand) {
        return operand.view.strides[dims[i]] == 1 && operand.view.varies(dims.back());
      };
      if (nest_.gather || std::ranges::none_of(operands_, is_contiguous)) continue;
      Axes& order = orders.emplace_back(all_axes(static_cast<int>(dims.size())));
      std::rotate(order.begin() + i, order.begin() + i + 1, order.end());
    }
    return orders;
  }

  void visit(std::size_t role) {
    if (role == dims_.size()) return consider();
    for (const Shape& cut : cuts_[role]) {
      for (std::size_t i = 0; i < cut.size(); ++i) tiling_.tile[dims_[role][i]] = cut[i];
      if (static_cast<Role>(role) != Role::kN || !uses_mxus_ || cost_.sums_can_fit(tiling_.tile))
        visit(role + 1);
    }
  }

  void consider() {
    if (!cost_.prepare(tiling_)) return;
    for (const Axes& order : orders_) {
      tiling_.order = order;
      const double cost = cost_.of(tiling_);
      if (cost < best_cost_) {
        best_cost_ = cost;
        best_ = tiling_;
      }
    }
  }

  const kernel::Nest& nest_;
  const std::vector<KernelOperand>& operands_;
  const ChipConfig& chip_;
  TilingCost cost_;
  bool uses_mxus_;
  std::vector<Axes> dims_;  // by role
  std::vector<std::vector<Shape>> cuts_;
  std::vector<Axes> orders_;
  Tiling tiling_;
  std::optional<Tiling> best_;
  double best_cost_ = std::numeric_limits<double>::infinity();
};

}  // namespace

Tiling choose_tiling(const Kernel& kernel, const std::vector<OperandPlace>& places,
                     const Target& target, std::int64_t vmem_bytes) {
  const bool prefers_lanes = kernel.as<kernel::Nest>()->prefers_lanes;
  std::optional<Tiling> for_lanes;
  double cost_in_lanes = 0;
  if (prefers_lanes || (target.profile.thin_products != ThinProducts::kMxu &&
                        can_multiply_in_lanes(kernel, target))) {
    Search in_lanes(kernel, places, target, vmem_bytes, true);
    for_lanes = in_lanes.run(true);
    cost_in_lanes = in_lanes.best_cost();
  }
  if (prefers_lanes && for_lanes) return std::move(*for_lanes);

  Search search(kernel, places, target, vmem_bytes, false);
  for (const bool tries_tiny_tiles : {false, true}) {
    std::optional<Tiling> tiling = search.run(tries_tiny_tiles);
    if (for_lanes && cost_in_lanes < kGainInLanes * search.best_cost())
      return std::move(*for_lanes);
    if (tiling) return std::move(*tiling);
  }
  throw InputError("it pads or reduces more axes at once than a command's {} dimensions allow",
                   isa::kMaxRank);
}

}  // namespace tvp
