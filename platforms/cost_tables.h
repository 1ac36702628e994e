#pragma once

namespace tvp {

// Joules an event. docs/platforms.md describes each field of these two.
struct EnergyTable {
  double bf16_mac = 0, int8_mac = 0, fp8_mac = 0;
  double vector_op = 0, instruction = 0;
  double vmem_byte = 0, cmem_byte = 0, hbm_byte = 0, link_byte = 0;
  double logic_scale = 1;
  // Watts.
  double static_per_mm2 = 0, stack_power = 0, link_power = 0;
};

// Square millimetres.
struct AreaTable {
  double mxu_cell = 0, vpu_alu = 0, sram_mib = 0, scalar_core = 0, sparsecore_tile = 0;
  double logic_scale = 1;
  double hbm_port = 0, ici_port = 0, other = 0;
};

}  // namespace tvp
