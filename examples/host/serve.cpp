// A chip on your own bus. The host loads a model once and launches it many times. One launch is
// given too little time, so the host resets the chip and launches again.
//
//   tensorvp compile gemm:256x256x256 -o model.elf && ./serve model.elf

#include <tensorvp/tensorvp.h>

#include <cmath>
#include <iostream>
#include <numeric>

#include "system_bus.h"

namespace {

using sc_core::sc_time;
using sc_core::SC_US;

constexpr std::uint64_t kChipBase = 0x4000'0000;
constexpr std::uint64_t kHostMemory = 0x8000'0000;

// Returns the sum of the first output, with every input filled with `value`.
double infer(tensorvp::Driver<>& driver, const tensorvp::Program& model, float value,
             const sc_time& timeout) {
  for (const tensorvp::Tensor& input : model.inputs())
    driver.set_input(input.name, std::vector<float>(input.elements, value));
  driver.launch();
  tensorvp::Outcome outcome = driver.wait(timeout);
  if (outcome == tensorvp::Outcome::kTimedOut) {
    std::cout << "no answer after " << timeout << ": reset and relaunch\n";
    driver.reset();
    driver.launch();
    outcome = driver.wait();
  }
  if (outcome == tensorvp::Outcome::kFaulted) throw tensorvp::Error(driver.fault());
  const std::vector<float> output = driver.output(model.outputs().at(0).name);
  return std::accumulate(output.begin(), output.end(), 0.0);
}

}  // namespace

int sc_main(int argc, char** argv) {
  sc_core::sc_set_time_resolution(100, sc_core::SC_PS);
  const tensorvp::Platform platform("tpu-v4");
  const tensorvp::Program model(argc > 1 ? argv[1] : "model.elf");

  SystemBus bus("bus");
  tensorvp::Chip<> chip("chip", platform);
  tensorvp::Driver<> driver("driver", platform, {kChipBase, kHostMemory});
  sc_core::sc_signal<bool> interrupt("interrupt");
  driver.bus.bind(bus.initiators);
  chip.dma.bind(bus.initiators);
  bus.map(kChipBase, tensorvp::Chip<>::kRegisterBytes, chip.host);
  bus.map(kHostMemory, tensorvp::Driver<>::kMemoryBytes, driver.memory);
  chip.interrupt(interrupt);
  driver.interrupt(interrupt);

  sc_core::sc_spawn([&] {
    driver.open();
    driver.load(model);
    for (int request = 1; request <= 5; ++request) {
      const sc_time start = sc_core::sc_time_stamp();
      const double sum =
          infer(driver, model, static_cast<float>(request), sc_time(request == 3 ? 1 : 1e6, SC_US));
      const std::uint64_t cycles = driver.cycles();
      std::cout << "request " << request << ": sum " << std::llround(sum) << ", " << cycles
                << " cycles on the chip, " << sc_core::sc_time_stamp() - start
                << " with the copies\n";
    }
  });
  sc_core::sc_start();
  return 0;
}
