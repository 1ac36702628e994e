#pragma once

#include <tensorvp/bridge.h>
#include <tensorvp/platform.h>

#include <deque>

// Single blocks of the chip. Each has a base with all that does not depend on its sockets' width.
namespace tensorvp {

class HbmBase : public sc_core::sc_module {
 public:
  ~HbmBase() override;

  std::uint64_t size() const;

 protected:
  HbmBase(const sc_core::sc_module_name& name, const Platform& platform);

  detail::Overlap overlap() const;
  detail::AnyTarget& inner();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The platform's HBM, timed by its `hbm.model`, with up to `hbm.queue` non-blocking transactions in
// flight. Accesses contend, so it grants no DMI.
template <unsigned BusWidth = 32>
class Hbm : public HbmBase {
  detail::Bridge<BusWidth, detail::kWidth> bridge_{"socket", overlap()};

 public:
  detail::Target<BusWidth>& socket = bridge_.in;

  explicit Hbm(const sc_core::sc_module_name& name, const Platform& platform = Platform())
      : HbmBase(name, platform) {
    bridge_.out.bind(inner());
  }
};

class MxuBase : public sc_core::sc_module {
 public:
  // Takes a whole tvp_matrix in one write, and blocks while the queue is full.
  static constexpr std::uint64_t kQueue = 0;
  // Takes a 64-bit count, and blocks until flag 0 has reached it.
  static constexpr std::uint64_t kAwait = 0x1010;
  // The sync flags, laid out as a core's are.
  static constexpr std::uint64_t kFlags = 0x1000;
  static constexpr std::uint64_t kVmem = 0x10'0000;

  ~MxuBase() override;

  std::uint64_t size() const;
  // Why commands were dropped. Those still signal.
  const std::vector<std::string>& errors() const;

 protected:
  MxuBase(const sc_core::sc_module_name& name, const Platform& platform);

  static detail::Overlap overlap();
  detail::AnyTarget& inner();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// One MXU, with a queue, sync flags and a VMEM of its own.
template <unsigned BusWidth = 32>
class Mxu : public MxuBase {
  detail::Bridge<BusWidth, detail::kWidth> bridge_{"socket", overlap()};

 public:
  detail::Target<BusWidth>& socket = bridge_.in;

  explicit Mxu(const sc_core::sc_module_name& name, const Platform& platform = Platform())
      : MxuBase(name, platform) {
    bridge_.out.bind(inner());
  }
};

struct RouterOptions {
  std::string shape = "2";  // as in 4x4x2; nodes are numbered with x fastest
  bool is_torus = false;
  // Node n has the addresses from n * window on.
  std::uint64_t window = std::uint64_t{1} << 32;
};

class RouterBase : public sc_core::sc_module {
 public:
  ~RouterBase() override;

  std::size_t nodes() const;

 protected:
  RouterBase(const sc_core::sc_module_name& name, const Platform& platform,
             const RouterOptions& options);

  detail::Overlap overlap() const;
  detail::AnyTarget& inner(std::size_t node);
  void bind_exit(std::size_t node, detail::AnyTarget& bridge);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// ICI routers and their links, as an interconnect. A transaction that enters at one node crosses
// the network, leaves at the node that its address names, and is answered over the network again.
template <unsigned BusWidth = 32>
class Router : public RouterBase {
 public:
  explicit Router(const sc_core::sc_module_name& name, const Platform& platform = Platform(),
                  const RouterOptions& options = {})
      : RouterBase(name, platform, options) {
    for (std::size_t node = 0; node < nodes(); ++node) {
      entries_.emplace_back(("in" + std::to_string(node)).c_str(), overlap()).out.bind(inner(node));
      bind_exit(node, exits_.emplace_back(("out" + std::to_string(node)).c_str()).in);
    }
  }

  // Any of these may stay unbound.
  detail::Target<BusWidth>& in(std::size_t node) { return entries_.at(node).in; }
  detail::Initiator<BusWidth>& out(std::size_t node) { return exits_.at(node).out; }

 private:
  std::deque<detail::Bridge<BusWidth, detail::kWidth>> entries_;
  std::deque<detail::Bridge<detail::kWidth, BusWidth>> exits_;
};

}  // namespace tensorvp
