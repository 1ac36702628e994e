// Programs of a few DMAs, and collectives, as the measurements of memories and links ran them.

#include <cmath>
#include <numeric>
#include <ranges>

#include "compiler/tpu/collectives/collective_program.h"
#include "compiler/tpu/emit/assemble.h"
#include "compiler/tpu/tasks/command_stream.h"
#include "models/fabric/optical_pod.h"
#include "models/tpu/chip/chip.h"
#include "runtime/session/session.h"
#include "runtime/validate/measurement.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

struct TimedCopy {
  std::uint64_t source, target;
  int chip = 0, core = 0;         // that starts it
  int to_chip = -1, to_core = 0;  // for a target in another VMEM
  bool waits = false;             // for the copy before it to arrive
};

constexpr int kArrivedFlag = 2, kGoFlag = 3;

// The chips' programs have their copies' operands in registers, and start one a cycle. So ours
// queues them all first, and the time counts from the first one's start.
struct CopyClock : Observer {
  void on_start(const CommandUnit& unit, const Job& /*job*/) override {
    first = std::min(first, unit.chip().clock.now());
  }
  void on_complete(const CommandUnit& unit, const Job& job) override {
    (job.header().kind == isa::CommandKind::kSync ? returned : last) = unit.chip().clock.now();
  }

  Cycles first = kNever, last = 0, returned = 0;
};

void emit_timed_copy(CommandStream& stream, const TimedCopy& copy, std::uint64_t offset,
                     std::uint64_t bytes) {
  Draft draft(isa::CommandKind::kDma, sizeof(isa::DmaCommand), false);
  auto& command = draft.as<isa::DmaCommand>();
  command.source = copy.source + offset;
  command.target =
      (copy.to_chip < 0 ? copy.target : isa::in_core(copy.to_core, copy.target)) + offset;
  command.element_bytes = 8;
  command.rank = 1;
  command.dims[0] = {static_cast<std::uint32_t>(bytes / 8), 0, 0, 0, 8, 8};
  const auto core = static_cast<std::uint8_t>(copy.to_chip < 0 ? copy.core : copy.to_core);
  if (copy.to_chip >= 0 && copy.to_chip != copy.chip) {
    command.target |= (copy.to_chip + std::uint64_t{1}) << isa::kChipShift;
    command.arrival = {kArrivedFlag, core, 1};
  } else {
    draft.header().signal = {kArrivedFlag, core, 0, 1};
  }
  draft.wait(kGoFlag, 1);
  if (copy.waits) draft.wait(kArrivedFlag, 1);
  stream.push_uncounted(isa::kFirstDmaQueue, draft);
}

Simulated seconds_of(const Program& program, const Platform& platform,
                     const std::optional<Topology>& topology) {
  CopyClock clock;
  Session session(platform, {topology});
  const Result run = session.run(session.load(executable_of("its program", program, topology)),
                                 {.timing_only = true, .observers = {&clock}});
  if (run.fault) throw InputError("{}", run.fault->message);
  return {static_cast<double>(program.layers.empty()
                                  ? (clock.returned > 0 ? clock.returned : clock.last) - clock.first
                                  : run.cycles) /
          static_cast<double>(platform.chip.clock)};
}

// On a 2x2 mesh, if any leaves its chip. A round trip ends when its last copy arrives, and all else
// when each has been acknowledged.
Simulated time_copies(const std::vector<TimedCopy>& copies, std::uint64_t bytes,
                      const Platform& platform) {
  const ChipConfig& chip = platform.chip;
  const bool is_round_trip = copies.back().waits && copies.back().to_chip >= 0;
  CommandStream stream(chip);
  task::Builder& code = stream.code();
  const Expr place = code.let(
      code.load(isa::kCoreRegisters + isa::kChipId.offset) * isa::kMostCores + stream.core());
  std::map<std::int64_t, std::vector<std::size_t>> by_place;
  for (std::size_t i = 0; i < copies.size(); ++i) {
    require(std::cmp_less(std::max(copies[i].core, copies[i].to_core), chip.cores),
            "it needs two cores");
    by_place[copies[i].chip * isa::kMostCores + copies[i].core].push_back(i);
  }
  for (const auto& own : by_place) {
    code.when_zero(place - own.first, [&] {
      // Each has bytes of its own, as far as VMEM allows.
      for (const std::size_t i : own.second)
        emit_timed_copy(stream, copies[i],
                        i % std::max<std::uint64_t>(chip.vmem.size / bytes, 1) * bytes, bytes);
      code.store(isa::kSyncFlags + isa::kFlagAdd.offset + kGoFlag * isa::kFlagAdd.stride, 1);
    });
  }
  if (is_round_trip) {
    Draft end(isa::CommandKind::kSync, sizeof(isa::Header), false);
    end.wait(kArrivedFlag, 1);
    code.when_zero(place, [&] { stream.push_uncounted(isa::kSyncQueue, end); });
  }
  Program program;
  assemble(stream.finish(), chip, program);
  if (std::ranges::none_of(copies,
                           [](const TimedCopy& copy) { return copy.to_chip > 0 || copy.chip > 0; }))
    return seconds_of(program, platform, std::nullopt);
  const Topology mesh = wire_slice(platform.ici, platform.pod, {2, 2, 1}, false);
  return seconds_of(program, platform, mesh);
}

Measurement copies_of(std::string name, const std::vector<TimedCopy>& copies, std::int64_t kib,
                      double cycles) {
  require(kib <= 1 << 18 && copies.size() <= 256, "it may have 256 copies of up to 256 MiB");
  return {
      fmt::format("{}, {} KiB", name, kib),
      [copies, kib](const Platform& platform) { return time_copies(copies, kib * kKiB, platform); },
      "", 0, cycles};
}

// A fitted line is tried at both ends of its range, and between them.
std::vector<Measurement> along_line(const MeasuredRow& row, const std::string& name,
                                    const std::vector<TimedCopy>& each) {
  const std::int64_t in_flight = row.count("dmas_in_flight"), low = row.count("min_kib"),
                     high = row.count("max_kib");
  std::vector<TimedCopy> copies;
  for (const TimedCopy& copy : each)
    copies.insert(copies.end(), std::min<std::int64_t>(in_flight, 257), copy);
  std::vector<Measurement> points;
  for (const std::int64_t kib :
       {low, std::lround(std::sqrt(static_cast<double>(low) * static_cast<double>(high))), high})
    points.push_back(copies_of(
        fmt::format("{}, {} in flight", name, in_flight), copies, kib,
        row.number("fixed_cycles") + row.number("cycles_per_kib") * static_cast<double>(kib)));
  return points;
}

std::uint64_t memory_named(const MeasuredRow& row, const std::string& column) {
  const std::string name = row.word(column);
  require(name == "hbm" || name == "cmem" || name == "vmem", "{} is hbm, cmem or vmem, not '{}'",
          column, name);
  return name == "hbm" ? isa::kHbm : name == "cmem" ? isa::kCmem : isa::kVmem;
}

TimedCopy between(int chip, int core, int to_chip, int to_core, bool waits = false) {
  return {isa::kVmem, isa::kVmem, chip, core, to_chip, to_core, waits};
}

std::vector<Measurement> memory_line(const MeasuredRow& row) {
  const std::int64_t cores = std::min<std::int64_t>(row.count("active_cores"), isa::kMostCores);
  std::vector<TimedCopy> each;
  for (int core = 0; core < cores; ++core)
    each.push_back({memory_named(row, "source"), memory_named(row, "destination"), 0, core});
  return along_line(row,
                    fmt::format("{} to {} on {} core{}", row.word("source"),
                                row.word("destination"), cores, cores > 1 ? "s" : ""),
                    each);
}

std::vector<Measurement> link_line(const MeasuredRow& row) {
  const std::int64_t hops = row.count("hops", 0);
  require(hops <= 2, "a 2x2 mesh has at most 2 hops");
  const int chip = std::array{0, 1, 3}.at(hops), core = hops == 0 ? 1 : 0;
  const TimedCopy out = between(0, 0, chip, core);
  const std::map<std::string, std::vector<TimedCopy>> patterns = {
      {"one_way", {out}},
      {"full_duplex", {out, between(chip, core, 0, 0)}},
      {"ping_pong", {out, between(chip, core, 0, 0, true)}},
      {"two_disjoint_links", {out, between(0, 1, 2, 1)}},
      {"two_flows_one_link", {out, between(0, 1, chip, 1)}}};
  require(patterns.contains(row.word("pattern")), "the pattern '{}' is not known",
          row.word("pattern"));
  return along_line(row, fmt::format("{} over {} hops", row.word("pattern"), hops),
                    patterns.at(row.word("pattern")));
}

double cycles_in(const MeasuredRow& row) {
  require(row.word("unit").empty() || row.word("unit") == "cycles",
          "the unit must be cycles, and not '{}'", row.word("unit"));
  return row.number("value");
}

// The file numbers the four chips around the square.
Measurement competing_flows(const MeasuredRow& row) {
  const std::string flows = row.word("flows"), topology = row.word("topology");
  require(topology.empty() || topology == "2x2" || topology == "2x2x1",
          "competing flows run on a 2x2 mesh, and not on '{}'", topology);
  std::vector<TimedCopy> copies;
  for (const std::string_view flow : words_of(flows, " ")) {
    require(flow.size() == 3 && flow[1] == '>' && std::min(flow[0], flow[2]) >= '0' &&
                std::max(flow[0], flow[2]) <= '3',
            "a flow is written as 0>2, with chips 0 to 3, and not as '{}'", flow);
    constexpr std::array kNodes = {0, 1, 3, 2};
    copies.push_back(between(kNodes.at(flow[0] - '0'), 0, kNodes.at(flow[2] - '0'), 0));
  }
  require(!copies.empty(), "flows is missing");
  return copies_of(flows, copies, row.count("kib_per_flow"), cycles_in(row));
}

Measurement overlapping_copies(const MeasuredRow& row) {
  const TimedCopy read = {isa::kHbm, isa::kVmem}, write = {isa::kVmem, isa::kHbm};
  const std::map<std::string, std::vector<TimedCopy>> patterns = {
      {"read", {read}},
      {"write", {write}},
      {"read_then_write", {read, {.source = isa::kVmem, .target = isa::kHbm, .waits = true}}},
      {"read_and_write_together", {read, write}},
      {"two_reads_together", {read, read}}};
  const std::string pattern = row.word("pattern");
  if (!patterns.contains(pattern))
    return {pattern, nullptr, "there is no program for this pattern"};
  return copies_of(pattern, patterns.at(pattern), row.count("tile_kib"), cycles_in(row));
}

// The slice is cut into equal boxes of so many chips: lines, if an axis is that long, and otherwise
// boxes that are filled along x first.
std::vector<std::vector<int>> groups_in(const Lattice& lattice, int chips) {
  Coordinates box = {1, 1, 1};
  const auto line = std::ranges::find(lattice.shape, chips);
  for (int axis = 0, left = chips; axis < 3; left /= box[axis++]) {
    if (line == lattice.shape.end() || axis == line - lattice.shape.begin())
      box[axis] = std::gcd(left, lattice.shape[axis]);
  }
  std::map<Coordinates, std::vector<int>> boxes;
  for (int chip = 0; chip < lattice.nodes(); ++chip) {
    const auto [x, y, z] = lattice.place_of(chip);
    boxes[{x / box[0], y / box[1], z / box[2]}].push_back(chip);
  }
  const auto groups = std::views::values(boxes);
  return {groups.begin(), groups.end()};
}

// Every device of the slice takes part. Where a chip holds several, they share its links: either
// each is in a group of its own, or all are in one that spans the slice.
Simulated time_collective(Collective collective, const Coordinates& shape, std::int64_t group_size,
                          std::int64_t bytes, const Platform& platform) {
  const Topology topology = wire_slice(platform.ici, platform.pod, shape, false);
  const auto devices_a_chip = static_cast<std::int64_t>(
      platform.device_cores == 0 ? 1 : ceil_div(platform.chip.cores, platform.device_cores));
  const bool is_one_group = group_size == devices_a_chip * topology.nodes();
  require(is_one_group || topology.nodes() % group_size == 0, "groups of {} do not divide {} chips",
          group_size, topology.nodes());
  const std::int64_t chips = is_one_group ? topology.nodes() : group_size;
  // The devices of one group add their terms before those leave the chip.
  const std::int64_t inputs = collective == Collective::kAllGather ? devices_a_chip * chips
                              : is_one_group                       ? 1
                                                                   : devices_a_chip;
  return seconds_of(
      compile_collective(collective, inputs * ceil_div(bytes, 4), platform.target(), topology,
                         nullptr, groups_in(topology.lattice(), static_cast<int>(chips))),
      platform, topology);
}

Measurement measured_collective(const MeasuredRow& row) {
  const std::int64_t devices = row.count("group_size"), bytes = row.count("input_bytes_per_device");
  const std::string operation = row.word("operation");
  const std::string name = fmt::format("{} of {} on {}, {}", operation, format_bytes(bytes),
                                       row.word("topology"), row.word("algorithm"));
  if (!row.word("algorithm").starts_with("xla"))
    return {name, nullptr, "it is a hand-written algorithm"};
  if (row.word("microseconds").empty()) return {name, nullptr, "it has no time"};
  require(operation == "all_reduce" || operation == "all_gather",
          "the operation is all_reduce or all_gather, not '{}'", operation);
  require(devices <= kMostNodes, "a group has at most {} chips", kMostNodes);
  return {.name = name,
          .simulate = std::bind_front(
              time_collective,
              operation == "all_gather" ? Collective::kAllGather : Collective::kAllReduce,
              parse_shape(row.word("topology")), devices, bytes),
          .needs_whole_chips = true};
}

}  // namespace

std::vector<Measurement> measured_copies(const MeasuredRow& row) {
  if (row.has_column("fixed_cycles"))
    return row.has_column("hops") ? link_line(row) : memory_line(row);
  if (row.has_column("flows")) return {competing_flows(row)};
  if (row.has_column("tile_kib")) return {overlapping_copies(row)};
  if (row.has_column("group_size")) return {measured_collective(row)};
  return {};
}

}  // namespace tvp
