#include "platforms/link_faults.h"

#include "platforms/fault_list.h"
#include "platforms/quantity.h"
#include "support/input_error.h"

namespace tvp {
namespace {

int node_of(const YAML::Node& list, const std::string& name, const Lattice& lattice) {
  require(list.IsSequence() && list.size() >= 1 && list.size() <= 3,
          "{} takes a chip's coordinates, as in [1, 2, 3]", name);
  Coordinates at = {};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    require(axis < list.size() || lattice.shape[axis] == 1,
            "{}: a chip of the {} has more than {} coordinates", name, lattice.describe(),
            list.size());
    const std::uint64_t coordinate = axis < list.size() ? number_of(list[axis], name) : 0;
    require(std::cmp_less(coordinate, lattice.shape[axis]), "{}: {} = {} lies outside the {}", name,
            "xyz"[axis], coordinate, lattice.describe());
    at[axis] = static_cast<int>(coordinate);
  }
  return lattice.number_of(at);
}

int port_of(const YamlFields& fields) {
  require(fields.contains("port"), "a link needs its port, as in {{link: [0, 0, 0], port: x+}}");
  std::string name = word_of(fields.at("port"));
  if (name.starts_with('+') || name.starts_with('-')) std::ranges::reverse(name);
  const auto port = std::ranges::find(kPortNames, name);
  require(port != kPortNames.end(), "port: '{}' is none of x+, x-, y+, y-, z+ and z-",
          fields.at("port").Scalar());
  return static_cast<int>(port - kPortNames.begin());
}

void apply(const YAML::Node& entry, Topology& topology) {
  const Lattice& lattice = topology.lattice();
  const YamlFields fields =
      fields_of(entry, {"chip", "link", "port", "error_rate", "slowdown", "at"});
  require(!fields.contains("at"),
          "a fault of a chip or a link holds from launch, and takes no time");
  if (fields.contains("chip")) {
    require(fields.size() == 1, "a dead chip takes no other key");
    return topology.kill_node(node_of(fields.at("chip"), "chip", lattice));
  }
  const int node = node_of(fields.at("link"), "link", lattice);
  const int port = port_of(fields);
  require(lattice.neighbour(node, port) >= 0, "chip {} of the {} has no link at port {}",
          lattice.name_of(node), lattice.describe(), kPortNames[port]);
  if (fields.size() == 2) return topology.kill_link(node, port);
  LinkDefect defect;
  if (fields.contains("error_rate"))
    defect.error_rate = in_context("error_rate", [&] {
      return parse_quantity(word_of(fields.at("error_rate")), Unit::kNone);
    });
  if (fields.contains("slowdown")) defect.slowdown = number_of(fields.at("slowdown"), "slowdown");
  require(defect.error_rate >= 0 && defect.error_rate <= 1, "error_rate takes 0 to 1");
  require(defect.slowdown >= 1 && defect.slowdown <= 1000, "slowdown takes 1 to 1000");
  topology.damage_link(node, port, defect);
}

}  // namespace

void apply_link_faults(const std::filesystem::path& path, Topology& topology,
                       bool allows_memory_faults) {
  for_each_fault(path, [&](const YAML::Node& entry, bool is_of_fabric) {
    require(is_of_fabric || allows_memory_faults, "a network has faults of chips and links only");
    if (is_of_fabric) apply(entry, topology);
  });
  in_context(path.string(), [&] { topology.check_connected(); });
}

}  // namespace tvp
