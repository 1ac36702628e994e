#pragma once

#include <nlohmann/json.hpp>
#include <ostream>

#include "models/gpu/gpu.h"
#include "runtime/workload/gpu_workload.h"
#include "tools/report/host_usage.h"

namespace tvp {

// A quantity for each part of a GPU, by name.
using GpuParts = nlohmann::ordered_json;

double total_of(const GpuParts& parts);
GpuParts gpu_area_mm2(const Platform& platform);
GpuParts gpu_static_watts(const Platform& platform);
GpuParts gpu_joules(const gpu::KernelCounters& counters, std::uint64_t dram_bytes,
                    const EnergyTable& table);

// The figures of a run: all of its JSON that does not come from the command line or the host.
nlohmann::ordered_json gpu_run_json(const Platform& platform, const GpuWorkload& workload,
                                    const gpu::GpuResult& result);

// These take the whole JSON.
std::string gpu_run_text(const nlohmann::ordered_json& run);
void write_launches_csv(const nlohmann::ordered_json& run, std::ostream& out);
nlohmann::ordered_json gpu_page_data(const Platform& platform, const nlohmann::ordered_json& run);

}  // namespace tvp
