#include "platforms/fault_file.h"

#include <fmt/ranges.h>

#include <cmath>
#include <map>
#include <set>

#include "platforms/fault_list.h"
#include "platforms/quantity.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

constexpr std::size_t kMostBits = 1024;
// In the order of FaultKind.
const std::vector<std::string> kKinds = {"flip",   "stuck_at_0", "stuck_at_1",
                                         "column", "row",        "bank"};

class EntryReader {
 public:
  EntryReader(const YAML::Node& entry, const FaultTargets& targets)
      : fields_(fields_of(entry, {"memory", targets.core_word, "tensor", "byte", "address", "bits",
                                  "check_bits", "random_bits", "kind", "at", "rate"})),
        targets_(targets),
        memory_(memory()) {
    if (has("tensor")) find_copies(targets.tensors);
  }

  PlannedFault read() const {
    const bool names_bits = has("bits") || has("check_bits");
    require(!has("address") || !has("tensor"), "give a tensor or an address, not both");
    require(!has("byte") || has("tensor"), "byte counts in a tensor; without one, give an address");
    require(!names_bits || !has("random_bits"), "give bits or random_bits, not both");
    require(!names_bits || has("tensor") || has("address"), "bits need a tensor or an address");
    PlannedFault fault = {kind()};
    require(!is_region(fault.kind) || memory_.name == "hbm",
            "only hbm has columns, rows and banks");
    const bool has_place = has("address") || has("byte");
    require(names_bits || has("random_bits") || is_region(fault.kind) || has("rate"),
            "say which bits: give bits, check_bits or random_bits");
    read_time(fault);
    if (names_bits) {
      fault.bits = named_bits();
    } else {
      fault.drawn_bits = drawn_bits();
      fault.ranges =
          has_place ? std::vector<PlannedFault::Range>{{addresses(0)[0], 1}} : whole_ranges();
    }
    return fault;
  }

 private:
  bool has(const std::string& name) const { return fields_.contains(name); }
  std::uint64_t number(const std::string& name) const {
    return has(name) ? number_of(fields_.at(name), name) : 0;
  }

  NamedMemory memory() const {
    const std::string name = has("memory") ? word_of(fields_.at("memory")) : "hbm";
    const std::string& core = targets_.core_word;
    require(number(core) < targets_.cores, "there is no {} {}; the chip has {}", core, number(core),
            targets_.cores);
    const std::vector<NamedMemory> memories = targets_.memories(number(core));
    const auto found = std::ranges::find(memories, name, &NamedMemory::name);
    std::vector<std::string> names;
    for (const NamedMemory& one : memories) names.push_back(one.name);
    require(found != memories.end(), "memory: '{}' is none of {}", name, fmt::join(names, ", "));
    require(found->size > 0, "this platform has no {}", name);
    require(!has(core) || found->is_of_core, "{} belongs to the chip, and not to one {}", name,
            core);
    return *found;
  }

  FaultKind kind() const {
    const std::string word =
        has("kind") ? replaced(replaced(word_of(fields_.at("kind")), "-", "_"), " ", "_") : "flip";
    const auto found = std::ranges::find(kKinds, word == "transient" ? "flip" : word);
    require(found != kKinds.end(), "kind: '{}' is none of {}", word, fmt::join(kKinds, ", "));
    return static_cast<FaultKind>(found - kKinds.begin());
  }

  void find_copies(const std::vector<PackedConstant>& tensors) {
    require(memory_.name == "hbm", "tensors lie in hbm; in {}, give an address", memory_.name);
    const std::string& name = fields_.at("tensor").Scalar();
    std::vector<std::string> names;
    for (const PackedConstant& tensor : tensors) {
      if (tensor.name == name) copies_.push_back(tensor);
      names.push_back(tensor.name);
    }
    if (!copies_.empty()) return;
    throw InputError(
        "there is no tensor '{}' in HBM; the nearest is '{}'. Inputs, outputs and weights have "
        "names there, but no weight that the compiler merged into another",
        name, nearest_name(name, names));
  }

  // Of the byte that lies `further` on from the one named.
  std::vector<std::uint64_t> addresses(std::uint64_t further) const {
    if (copies_.empty()) {
      const std::uint64_t given = number("address");
      const std::uint64_t offset =
          given - memory_.base < memory_.size ? given - memory_.base : given;
      require(offset < memory_.size && further < memory_.size - offset,
              "address {:#x}{} is past the {} of {}", given,
              further > 0 ? fmt::format(" + {}", further) : "", format_bytes(memory_.size),
              memory_.name);
      return {memory_.base + offset + further};
    }
    const std::uint64_t byte = number("byte");
    const PackedConstant& first = copies_[0];
    const std::uint64_t size = first.elements * size_of(first.stored);
    require(byte < size, "there is no byte {}: tensor '{}' has {}, as {}", byte, first.name, size,
            name_of(first.stored));
    require(further < size - byte, "a bit lies {} bytes on from byte {}, and tensor '{}' has {}",
            further, byte, first.name, size);
    std::vector<std::uint64_t> all;
    for (const PackedConstant& copy : copies_) {
      if (copy.stored == first.stored)
        std::ranges::copy(addresses_of(copy, static_cast<std::int64_t>(byte + further)),
                          std::back_inserter(all));
    }
    require(!all.empty() || !targets_.is_on_slice,
            "byte {} of tensor '{}' is not on the first chip", byte + further, first.name);
    require(!all.empty(), "the model never uses byte {} of tensor '{}', so it is not in HBM",
            byte + further, first.name);
    return all;
  }

  std::set<std::uint64_t> list(const std::string& name) const {
    if (!has(name)) return {};
    const YAML::Node& node = fields_.at(name);
    if (node.IsScalar()) return {number_of(node, name)};
    require(node.IsSequence() && node.size() > 0 && node.size() <= kMostBits,
            "{} takes a list of 1 to {} numbers", name, kMostBits);
    std::set<std::uint64_t> numbers;
    for (const YAML::Node& item : node)
      require(numbers.insert(number_of(item, name)).second, "{} lists {} twice", name,
              item.Scalar());
    return numbers;
  }

  std::vector<PlannedFault::Bit> named_bits() const {
    std::vector<PlannedFault::Bit> bits;
    for (const std::uint64_t bit : list("bits")) {
      for (const std::uint64_t address : addresses(bit / 8))
        bits.push_back({address, static_cast<int>(bit % 8)});
    }
    for (const std::uint64_t bit : list("check_bits")) {
      require(std::cmp_less(bit, check_bits_of(memory_.ecc)),
              "there is no check bit {}: a word of {} has {}", bit, memory_.name,
              check_bits_of(memory_.ecc));
      for (const std::uint64_t address : addresses(0))
        bits.push_back({address, Codeword::kFirstCheckBit + static_cast<int>(bit)});
    }
    return bits;
  }

  int drawn_bits() const {
    if (!has("random_bits")) return 1;
    const std::string word = word_of(fields_.at("random_bits"));
    const std::int64_t count = parse_integer(word).value_or(0);
    require(word == "beam" || (count >= 1 && count <= 64), "random_bits takes 1 to 64, or beam");
    return word == "beam" ? PlannedFault::kBeam : static_cast<int>(count);
  }

  std::vector<PlannedFault::Range> whole_ranges() const {
    std::vector<PlannedFault::Range> ranges;
    for (const PackedConstant& copy : copies_)
      ranges.push_back({copy.address, copy.stored_bytes()});
    if (!ranges.empty()) return ranges;
    const bool is_used_part = memory_.name == "hbm" && targets_.used_hbm_bytes > 0;
    return {{memory_.base, is_used_part ? targets_.used_hbm_bytes : memory_.size}};
  }

  void read_time(PlannedFault& fault) const {
    const auto hertz = static_cast<double>(targets_.clock);
    if (has("at")) {
      const std::string text = fields_.at("at").Scalar();
      const double seconds = in_context("at", [&] { return parse_quantity(text, Unit::kSeconds); });
      require(seconds == 0 || word_of(fields_.at("at")).ends_with('s'),
              "at: '{}' has no unit; write it as in 10us", text);
      require(seconds >= 0 && seconds <= 1e6, "at takes 0 to 1000000s");
      fault.at = std::llround(seconds * hertz);
    }
    if (!has("rate")) return;
    const std::string text = replaced(fields_.at("rate").Scalar(), "/s", "");
    const double rate = in_context("rate", [&] { return parse_quantity(text, Unit::kHertz); });
    require(rate > 0 && rate <= hertz, "rate takes faults a second, above 0 and up to one a cycle");
    fault.mean_interval = hertz / rate;
  }

  YamlFields fields_;
  const FaultTargets& targets_;
  NamedMemory memory_;
  std::vector<PackedConstant> copies_;
};

}  // namespace

std::vector<PlannedFault> read_fault_file(const std::filesystem::path& path, const ChipConfig& chip,
                                          const Program& program) {
  return read_fault_file(path, {[&](std::uint64_t core) { return memories_of(chip, core); }, "core",
                                chip.cores, chip.clock, stored_tensors(program), program.hbm_bytes,
                                program.sharing.ranks.size() > 1});
}

std::vector<PlannedFault> read_fault_file(const std::filesystem::path& path,
                                          const FaultTargets& targets) {
  std::vector<PlannedFault> faults;
  for_each_fault(path, [&](const YAML::Node& entry, bool is_of_fabric) {
    require(!is_of_fabric || targets.is_on_slice,
            "a fault of a chip or a link needs 'run' with a --slice");
    if (!is_of_fabric) faults.push_back(EntryReader(entry, targets).read());
  });
  return faults;
}

std::vector<PlannedFault::Range> loaded_ranges(const Program& program) {
  std::vector<PlannedFault::Range> ranges;
  for (const Segment& segment : program.hbm)
    ranges.push_back({segment.address, segment.bytes.size()});
  for (const ProgramTensor& input : program.inputs)
    ranges.push_back({input.address, input.stored_bytes()});
  std::erase_if(ranges, [](const PlannedFault::Range& range) { return range.bytes == 0; });
  return ranges;
}

}  // namespace tvp
