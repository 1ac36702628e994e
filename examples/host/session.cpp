// Compiles a model, and launches it in a session: on the host's data, with a result that stays on
// the chip, and cut short by a cycle limit. Usage: session [PLATFORM]
#include <tensorvp/session.h>

#include <iostream>
#include <systemc>

int sc_main(int argc, char** argv) try {
  constexpr std::int64_t kSide = 64;
  const auto filled = [](float value) {
    return tensorvp::Array(std::vector<float>(kSide * kSide, value), {kSide, kSide});
  };
  const tensorvp::Platform platform(argc > 1 ? argv[1] : "tpu-v4");
  // The weights are given once, and each launch brings its own `a`.
  tensorvp::CompileOptions how;
  how.inputs = {{"b", filled(0.25F)}};
  const tensorvp::Executable product("gemm:64x64x64", platform, how);
  tensorvp::Session session(platform);

  tensorvp::LaunchOptions options;
  for (const float value : {1.0F, 2.0F}) {
    options.inputs = {{"a", filled(value)}};
    const tensorvp::Result result = session.run(product, options);
    std::cout << "c[0] is " << result.output("c").floats()[0] << " after " << result.cycles()
              << " cycles\n";
  }

  // Three products in a row, each of the one before.
  const tensorvp::DeviceArray state = session.allocate("float32", {kSide, kSide});
  session.write(state, filled(1));
  options = {};
  options.device_inputs = {{"a", state}};
  options.device_outputs = {{"c", state}};
  for (int step = 0; step < 3; ++step) session.run(product, options);
  std::cout << "on the chip: " << session.read(state).floats()[0] << '\n';

  options.max_cycles = 100;
  std::cout << "cut short: " << session.run(product, options).error() << '\n';
  return 0;
} catch (const tensorvp::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
