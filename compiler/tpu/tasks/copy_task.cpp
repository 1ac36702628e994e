#include "compiler/tpu/tasks/copy_task.h"

#include "models/isa/address_map.h"

namespace tvp {
namespace {

constexpr std::int64_t kScalarSlotBytes = 8;  // at the start of each core's SMEM

Draft plain_copy(const Expr& source, const Expr& target, std::int64_t count, std::int64_t bytes,
                 bool is_live) {
  Draft draft(isa::CommandKind::kDma, sizeof(isa::DmaCommand), is_live);
  auto& command = draft.as<isa::DmaCommand>();
  draft.set(command.source, source);
  draft.set(command.target, target);
  command.element_bytes = static_cast<std::uint8_t>(bytes);
  command.rank = 1;
  command.dims[0] = {static_cast<std::uint32_t>(count), 0, 0, 0, bytes, bytes};
  return draft;
}

}  // namespace

int add_copy_task(const KernelSite& site) {
  CommandStream& stream = site.stream;
  const KernelOperand &source = site.kernel.operands[0], &copy = site.kernel.operands[1];
  const std::int64_t elements = source.view.shape[0], bytes = size_of(source.type);
  const int number = stream.code().begin_task(site.name, site.layer);
  // One core's DMA engine can draw all of the HBM's rate, so the first core fetches for all. It
  // uses the queue of stores, so that the prefetches of the first kernel do not queue behind it.
  stream.code().when_zero(stream.core(), [&] {
    for (std::int64_t done = 0; done < elements; done += isa::kMaxTileElements)
      stream.push(
          stream.stores(),
          plain_copy(site.address_of(source) + done * bytes, site.address_of(copy) + done * bytes,
                     std::min(elements - done, isa::kMaxTileElements), bytes, site.kernel.is_live),
          site.all_accesses());
  });
  stream.code().end_task();
  return number;
}

std::vector<Expr> read_scalars(const KernelSite& site, const std::vector<KernelOperand>& operands) {
  task::Builder& code = site.stream.code();
  const auto slot = [](std::size_t i) { return isa::kSmem + i * kScalarSlotBytes; };
  if (!operands.empty()) code.begin_task(site.name, site.layer);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const KernelOperand& operand = operands[i];
    site.stream.push(site.stream.loads(),
                     plain_copy(site.address_of(operand), static_cast<std::int64_t>(slot(i)), 1,
                                size_of(operand.type), true),
                     {KernelSite::access_to(operand),
                      {code.add_buffer({"scalar", slot(i), kScalarSlotBytes}), true}});
  }
  if (!operands.empty()) code.end_task();
  code.drain();
  std::vector<Expr> values;
  for (std::size_t i = 0; i < operands.size(); ++i)
    values.push_back(code.load(static_cast<std::int64_t>(slot(i)), size_of(operands[i].type)));
  return values;
}

}  // namespace tvp
