#include <gtkwave/fstapi.h>

#include <cstdio>
#include <utility>

#include "testbench/verilated_design.h"

namespace tvp::cosim {
namespace {

// A model is Verilated for one format, and the FST library can write the other.
void rewrite_as_vcd(const std::string& file) {
  void* reader = fstReaderOpen(file.c_str());
  if (reader == nullptr) return;
  std::remove(file.c_str());
  if (std::FILE* vcd = std::fopen(file.c_str(), "w")) {
    fstReaderProcessHier(reader, vcd);
    fstReaderSetFacProcessMaskAll(reader);
    fstReaderIterBlocks(reader, nullptr, nullptr, vcd);
    std::fclose(vcd);
  }
  fstReaderClose(reader);
}

}  // namespace

Waves::Waves(std::string file, std::uint64_t first_cycle)
    : file_(std::move(file)), half_cycles_(2 * first_cycle) {}

Waves::~Waves() {
  writer_.close();
  if (file_.ends_with(".vcd")) rewrite_as_vcd(file_);
}

// Cycle n's inputs change at 10n + 5, and the edge that ends it comes at 10(n + 1).
void Waves::sample() {
  if (!writer_.isOpen()) {
    writer_.set_time_resolution("1ns");
    writer_.open(file_.c_str());
  }
  writer_.dump(5 * ++half_cycles_);
}

}  // namespace tvp::cosim
