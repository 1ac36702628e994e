#pragma once

#include <functional>
#include <map>
#include <optional>

#include "platforms/platform.h"
#include "support/csv.h"

namespace tvp {

// A row of a file, by the names in its header. Each getter throws InputError.
class MeasuredRow {
 public:
  MeasuredRow(const std::map<std::string, std::size_t>& columns, const CsvRow& row,
              const std::string& precision)
      : columns_(columns), row_(row), precision_(precision) {}

  bool has_column(const std::string& name) const { return columns_.contains(name); }
  // Empty if it is not there. A word is in lower case.
  std::string text(const std::string& name) const;
  std::string word(const std::string& name) const;
  std::int64_t count(const std::string& name, std::int64_t lowest = 1) const;
  double number(const std::string& name) const;

 private:
  const std::map<std::string, std::size_t>& columns_;
  const CsvRow& row_;
  const std::string& precision_;
};

struct Simulated {
  double seconds;
  std::optional<double> roofline_seconds = std::nullopt;
};

// What was timed on a chip, and how to do the same on ours.
struct Measurement {
  std::string name;
  // For a process of its own. Null if the row is skipped.
  std::function<Simulated(const Platform&)> simulate = nullptr;
  std::string skipped = {};  // why
  // One of these two.
  double seconds = 0, cycles = 0;
  std::string place = {}, chip = {};
  bool runs_on_gpus = false;
  std::uint64_t cores = 0;         // 0: a device's
  bool needs_whole_chips = false;  // with all their devices
};

// `sizes` are M, N and K.
Simulated time_gpu_gemm(std::vector<std::int64_t> sizes, const std::string& type, bool is_deepbench,
                        const Platform& platform);

// The columns that give a size of some kind of kernel.
std::vector<std::string> kernel_size_columns();

// Each is empty if the columns are not of its forms. docs/validation.md lists those.
std::vector<Measurement> measured_kernels(const MeasuredRow& row);
std::vector<Measurement> measured_copies(const MeasuredRow& row);

// A `precision` stands for each row's dtype.
std::vector<Measurement> read_measurements(const std::filesystem::path& path,
                                           const std::string& precision);

}  // namespace tvp
