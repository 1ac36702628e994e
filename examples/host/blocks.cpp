// An MXU, an HBM and a ring of routers, each on its own, on your bus.

#include <tensorvp/tensorvp.h>
#include <tvp/commands.h>

#include <array>
#include <iostream>

#include "system_bus.h"

namespace {

using Mxu = tensorvp::Mxu<>;

constexpr std::uint64_t kMxuBase = 0x1000'0000;
constexpr std::uint64_t kRingBase = 0x8000'0000;
constexpr std::uint64_t kNodeBytes = 0x1000'0000;

class Processor : public sc_core::sc_module {
 public:
  tlm_utils::simple_initiator_socket<Processor> socket{"socket"};

  explicit Processor(const sc_core::sc_module_name& name) : sc_module(name) {
    sc_core::sc_spawn([this] {
      multiply();
      use_far_memory();
    });
  }

 private:
  template <class T>
  void access(tlm::tlm_command command, std::uint64_t address, T& data) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&data));
    payload.set_data_length(sizeof data);
    payload.set_streaming_width(sizeof data);
    sc_core::sc_time delay;
    socket->b_transport(payload, delay);
    if (payload.is_response_error())
      SC_REPORT_ERROR("processor", payload.get_response_string().c_str());
    wait(delay);
  }
  template <class T>
  void write(std::uint64_t address, T data) {
    access(tlm::TLM_WRITE_COMMAND, address, data);
  }

  void multiply() {
    using Matrix = std::array<float, 4>;
    const auto tile = [](int number) {
      return tvp_tile_at(TVP_VMEM + number * sizeof(Matrix), TVP_TYPE_FLOAT32, 2);
    };
    write(kMxuBase + Mxu::kVmem, std::array{Matrix{1, 2, 3, 4}, Matrix{5, 6, 7, 8}});
    tvp_matrix command;
    tvp_multiply(&command, tile(2), tile(0), tile(1), 2, 2, 2);
    tvp_then(&command.header, 0);
    const sc_core::sc_time start = sc_core::sc_time_stamp();
    write(kMxuBase + Mxu::kQueue, command);
    write(kMxuBase + Mxu::kAwait, std::uint64_t{1});
    Matrix c{};
    access(tlm::TLM_READ_COMMAND, kMxuBase + Mxu::kVmem + 2 * sizeof c, c);
    std::cout << "MXU: " << c[0] << ' ' << c[1] << ' ' << c[2] << ' ' << c[3] << " after "
              << sc_core::sc_time_stamp() - start << '\n';
  }

  void use_far_memory() {
    write(kRingBase + 2 * kNodeBytes + 64, 42);
    int value = 0;
    const sc_core::sc_time start = sc_core::sc_time_stamp();
    access(tlm::TLM_READ_COMMAND, kRingBase + 2 * kNodeBytes + 64, value);
    std::cout << "HBM, two hops away: " << value << " after " << sc_core::sc_time_stamp() - start
              << '\n';
  }
};

}  // namespace

int sc_main(int /*argc*/, char** /*argv*/) {
  sc_core::sc_set_time_resolution(1, sc_core::SC_NS);
  const tensorvp::Platform platform("tpu-v4", {"mxu.rows=16", "mxu.cols=16", "hbm.model=detailed"});
  Processor processor("processor");
  SystemBus bus("bus");
  Mxu mxu("mxu", platform);
  tensorvp::Router<> ring("ring", platform, {"4", true, kNodeBytes});
  tensorvp::Hbm<> hbm("hbm", platform);
  processor.socket.bind(bus.initiators);
  bus.map(kMxuBase, mxu.size(), mxu.socket);
  bus.map(kRingBase, ring.nodes() * kNodeBytes, ring.in(0));
  ring.out(2).bind(hbm.socket);
  sc_core::sc_start();
  return 0;
}
