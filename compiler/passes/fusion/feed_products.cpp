#include "compiler/passes/fusion/feed_products.h"

#include "compiler/ir/kernel/split_dimensions.h"
#include "compiler/ir/tensor/composed_view.h"
#include "compiler/ir/tensor/ops.h"

namespace tvp {
namespace {

// A longer one costs too much if the product needs its tiles again.
constexpr std::size_t kLongestRepeatedPrologue = 24;
// How many kernels may lie between the two. It keeps the search linear in the program's size.
constexpr int kFurthestFeeder = 64;

kernel::Nest& nest_of(Kernel& kernel) { return std::get<kernel::Nest>(kernel.body); }

// The feeder's operands but its store, with views over the product's space, which is split as they
// need it. Empty if there are no such views.
std::vector<KernelOperand> sources_for(Kernel& product, std::size_t fed, const Kernel& feeder,
                                       std::int64_t most_dims) {
  const Axes order = feeder.operands.back().view.memory_order();
  std::vector<KernelOperand> sources(feeder.operands.begin(), feeder.operands.end() - 1);
  for (KernelOperand& source : sources) {
    source.view = source.view.permuted(order);
    if (!split_dimensions(product, pieces_for_composing(product.operands[fed].view, source.view),
                          most_dims))
      return {};
  }
  for (KernelOperand& source : sources) {
    const std::optional<View> view = composed(product.operands[fed].view, source.view);
    if (!view) return {};
    source.view = *view;
  }
  return sources;
}

bool is_plain_copy(const Kernel& feeder) {
  const LaneProgram& program = feeder.as<kernel::Nest>()->program;
  return program.size() == 2 && program[0].step == LaneStep::kLoad &&
         program[0].type == program[1].type;
}

bool read_repeats(Kernel& product, std::size_t fed, KernelOperand source) {
  kernel::Nest& nest = nest_of(product);
  source.use = product.operands[fed].use;
  const View before = std::exchange(product.operands[fed], source).view;
  bool repeats = false;
  for (int d = 0; d < nest.rank(); ++d) {
    if (!before.varies(d) || source.view.varies(d)) continue;
    // The MXU takes no operand that repeats along its own rows or columns.
    if (nest.roles[d] != Role::kBatch) return false;
    nest.roles[d] = source.use == Use::kRight ? Role::kM : Role::kN;
    repeats = true;
  }
  return repeats;
}

bool gather_tiles(Kernel& product, std::size_t fed, const Kernel& feeder,
                  std::vector<KernelOperand> sources) {
  const kernel::Nest& gathers = *feeder.as<kernel::Nest>();
  op::Gather gather = gathers.gather.value();
  if (element_count(gathers.space) / gathers.space[gather.dim] < kSmallestFedBlock) return false;
  kernel::Nest& nest = nest_of(product);
  KernelOperand &indices = sources.at(0), &table = sources.at(1);
  Axes indexed = all_axes(nest.rank());
  std::erase_if(indexed, [&](int d) { return !indices.view.varies(d); });
  if (indexed.size() > 1 || (!indexed.empty() && table.view.varies(indexed[0]))) return false;
  table.use = product.operands[fed].use;
  product.operands[fed] = table;
  product.operands.push_back(indices);
  if (indexed.empty()) {  // one block, for which a dimension of size 1 stands
    indexed = {nest.rank()};
    nest.space.push_back(1);
    nest.roles.push_back(Role::kBatch);
    for (KernelOperand& operand : product.operands)
      operand.view = operand.view.spread(nest.space, all_axes(nest.rank() - 1));
  }
  gather.dim = indexed[0];
  nest.gather = gather;
  nest.gathered = table.use;
  return true;
}

bool add_prologue(Kernel& product, std::size_t fed, const Kernel& feeder,
                  const std::vector<KernelOperand>& sources, const PassOptions& options) {
  const auto bytes_of = [](const KernelOperand& operand) {
    return element_count(operand.view.compact().shape) * size_of(operand.type);
  };
  kernel::Nest& nest = nest_of(product);
  KernelOperand& made = product.operands[fed];
  std::int64_t read_bytes = 0;
  for (const KernelOperand& source : sources) read_bytes += bytes_of(source);
  nest.prologue = feeder.as<kernel::Nest>()->program;
  const std::int64_t uses = element_count(nest.space) / element_count(made.view.compact().shape);
  const bool saves_bytes =
      4 * read_bytes <= 3 * bytes_of(made) && nest.prologue.size() <= kLongestRepeatedPrologue;
  if (!made.view.windows.empty() || made.view.is_run_time() ||
      !(saves_bytes || uses <= options.mxu_columns))
    return false;

  made.array = -1;
  if (nest.product == ProductMode::kBf16 && made.type == ElementType::kF32)
    made.type = nest.prologue.back().type = ElementType::kBf16;  // as the MXU would round it
  for (LaneInstruction& instruction : nest.prologue) {
    if (instruction.step == LaneStep::kLoad)
      instruction.operand += static_cast<int>(product.operands.size());
  }
  nest.prologue.back().operand = static_cast<int>(fed);
  for (KernelOperand source : sources) {
    source.use = Use::kSource;
    product.operands.push_back(source);
  }
  return true;
}

std::optional<Kernel> fed_by(Kernel product, std::size_t fed, const Kernel& feeder,
                             const PassOptions& options) {
  const std::vector<KernelOperand> sources = sources_for(product, fed, feeder, options.most_dims);
  if (sources.empty()) return std::nullopt;
  const bool gathers = feeder.as<kernel::Nest>()->gather.has_value();
  const bool is_copy = is_plain_copy(feeder);
  const bool is_fed = gathers ? is_copy && product.operands[fed].view.windows.empty() &&
                                    gather_tiles(product, fed, feeder, sources)
                      : is_copy ? read_repeats(product, fed, sources[0])
                                : add_prologue(product, fed, feeder, sources, options);
  if (!is_fed) return std::nullopt;
  for (const int origin : feeder.origins) {
    if (std::ranges::count(product.origins, origin) == 0) product.origins.push_back(origin);
  }
  return product;
}

// Whether it is maps or a gather, whose one store is the whole of `array`.
bool can_feed(const Kernel& kernel, const Array& array) {
  const auto* nest = kernel.as<kernel::Nest>();
  if (nest == nullptr || nest->product || nest->scatters || !nest->dims_with(Role::kK).empty())
    return false;
  const KernelOperand& store = kernel.operands.back();
  return kernel.find(Use::kStore) == &store && element_count(store.view.shape) == array.elements &&
         store.view.permuted(store.view.memory_order()).is_dense();
}

class Feeding {
 public:
  Feeding(KernelProgram& program, const PassOptions& options)
      : program_(program),
        options_(options),
        accesses_(program.arrays.size()),
        writer_(program.arrays.size(), -1),
        is_taken_(program.kernels.size()) {
    for (int position = 0; position < std::ssize(program.kernels); ++position) {
      for (const KernelOperand& operand : program.kernels[position].operands) {
        if (operand.array >= 0) ++accesses_[operand.array];
        if (operand.use == Use::kStore) writer_[operand.array] = position;
      }
    }
  }

  void run() {
    std::vector<Kernel>& kernels = program_.kernels;
    for (int position = 0; position < std::ssize(kernels); ++position) {
      for (const Use use : {Use::kRight, Use::kLeft}) try_to_feed(position, use);
    }
    std::erase_if(kernels,
                  [&](const Kernel& kernel) { return is_taken_[&kernel - kernels.data()]; });
  }

 private:
  // Whether the feeder's operands are still the same when the product has run.
  bool can_wait(int from, int to) const {
    const Kernel& feeder = program_.kernels[from];
    for (int position = from + 1; position <= to; ++position) {
      const Kernel& kernel = program_.kernels[position];
      if (kernel.opens_region() || kernel.is<kernel::Else, kernel::End>()) return false;
      for (const KernelOperand& operand : kernel.operands) {
        if (operand.use == Use::kStore &&
            std::ranges::count(feeder.operands, operand.array, &KernelOperand::array) > 0)
          return false;
      }
    }
    return true;
  }

  void try_to_feed(int position, Use use) {
    Kernel& product = program_.kernels[position];
    const KernelOperand* operand = product.find(use);
    const auto* nest = product.as<kernel::Nest>();
    if (operand == nullptr || nest->gather || !nest->prologue.empty()) return;
    const Array& array = program_.arrays[operand->array];
    const int from = writer_[operand->array];
    if (accesses_[operand->array] != 2 || array.is_input || array.is_output || from < 0 ||
        from >= position || position - from > kFurthestFeeder ||
        !can_feed(program_.kernels[from], array) || !can_wait(from, position))
      return;
    if (std::optional<Kernel> both =
            fed_by(product, operand - product.operands.data(), program_.kernels[from], options_)) {
      product = std::move(*both);
      is_taken_[from] = true;
    }
  }

  KernelProgram& program_;
  const PassOptions& options_;
  std::vector<int> accesses_, writer_;  // by array
  std::vector<bool> is_taken_;          // by kernel
};

}  // namespace

void feed_products(KernelProgram& program, const PassOptions& options) {
  Feeding(program, options).run();
}

}  // namespace tvp
