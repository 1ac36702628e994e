// Runs one chip again and again on libFuzzer's bytes: as firmware's accesses, or with
// TENSORVP_FUZZ=gdb as packets from a debugger on the loopback address, one a line.
#include <arpa/inet.h>
#include <tensorvp/tensorvp.h>
#include <unistd.h>

#include <numeric>
#include <sstream>
#include <thread>

int sc_main(int /*argc*/, char** /*argv*/) { return 0; }

namespace {

sockaddr_in free_loopback_port() {
  sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  const int probe = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(probe, reinterpret_cast<sockaddr*>(&address), size) != 0 ||
      getsockname(probe, reinterpret_cast<sockaddr*>(&address), &size) != 0)
    std::abort();
  close(probe);
  return address;
}

// Without those that kill the program, after which no server is left.
std::string packets_of(const std::string& lines) {
  std::ostringstream packets;
  std::istringstream in("?\n" + lines);  // the server waits for a first packet
  for (std::string line; std::getline(in, line);) {
    if (line.starts_with('k') || line.starts_with("vKill")) continue;
    const unsigned sum = std::accumulate(line.begin(), line.end(), 0U);
    packets << '$' << line << '#' << std::hex << (sum >> 4 & 15) << (sum & 15);
  }
  return packets.str();
}

class Rig {
 public:
  explicit Rig(bool has_debugger) {
    driver_.bus.bind(chip_.host);
    chip_.dma.bind(driver_.memory);
    chip_.interrupt(line_);
    driver_.interrupt(line_);
    chip_.set_console(console_);
    if (has_debugger) chip_.debug(program_, {ntohs(address_.sin_port), ""});
  }

  // The chip gets a while, and is then reset.
  void run(const std::string& script) {
    sc_core::sc_spawn([&] {
      driver_.open();
      driver_.load(program_);
      const std::uint64_t address = driver_.allocate(1 << 16);
      driver_.copy_to_chip(address, script.data(), script.size());
      driver_.launch({address, script.size()});
      driver_.wait(sc_core::sc_time(200, sc_core::SC_US));
      driver_.reset();
      sc_core::sc_pause();
    });
    sc_core::sc_start();
  }

  void debug(const std::string& packets) {
    const int client = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(client, reinterpret_cast<const sockaddr*>(&address_), sizeof address_) != 0 ||
        write(client, packets.data(), packets.size()) < 0)
      std::abort();
    shutdown(client, SHUT_WR);
    std::thread reader([client] {
      for (std::array<char, 4096> answers; read(client, answers.data(), answers.size()) > 0;)
        continue;
    });
    run(std::string(4096, 1));
    shutdown(client, SHUT_RDWR);
    reader.join();
    close(client);
  }

 private:
  tensorvp::Platform platform_{"tpu-v4",
                               {"vmem.size=256KiB", "cmem.size=1MiB", "hbm.stacks=1",
                                "hbm.stack_size=16MiB", "scalar.quantum=1"}};
  tensorvp::Program program_{FIRMWARE};
  tensorvp::Chip<> chip_{"chip", platform_};
  tensorvp::Driver<> driver_{"driver", platform_, {.timed_copies = false}};
  sc_core::sc_signal<bool> line_{"line"};
  std::ostream console_{nullptr};
  sockaddr_in address_ = free_loopback_port();
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const bool is_gdb = std::getenv("TENSORVP_FUZZ") == std::string_view("gdb");
  static Rig* const rig = new Rig(is_gdb);
  is_gdb ? rig->debug(packets_of({data, size})) : rig->run({data, size});
  return 0;
}
