#pragma once

#include <functional>
#include <map>
#include <optional>

#include "platforms/platform.h"
#include "support/csv.h"

namespace tvp {

// What a row's words may depend on, besides the row.
struct RowSources {
  std::filesystem::path file;
  std::string precision;           // stands for each row's dtype
  std::filesystem::path programs;  // the folder of the programs; the file's own if it is empty
};

// A row of a file, by the names in its header. Each getter throws InputError.
class MeasuredRow {
 public:
  MeasuredRow(const std::map<std::string, std::size_t>& columns, const CsvRow& row,
              const RowSources& sources)
      : columns_(columns), row_(row), sources_(sources) {}

  const RowSources& sources() const { return sources_; }
  bool has_column(const std::string& name) const { return columns_.contains(name); }
  // Empty if it is not there. A word is in lower case.
  std::string text(const std::string& name) const;
  std::string word(const std::string& name) const;
  std::int64_t count(const std::string& name, std::int64_t lowest = 1) const;
  double number(const std::string& name) const;
  // One of these words; the first if the field is empty.
  std::string choice(const std::string& name, const std::vector<std::string>& words) const;
  // Whether it says yes, true or 1.
  bool is_set(const std::string& name) const;
  std::string name_or(const std::string& usual) const {
    return word("name").empty() ? usual : text("name");
  }

 private:
  const std::map<std::string, std::size_t>& columns_;
  const CsvRow& row_;
  const RowSources& sources_;
};

// A type in one spelling: f32, fp16, bf16 if the field is empty, or what it says.
std::string type_in(const MeasuredRow& row, const std::string& column);

// The seconds of all multiplications, and of moving each input and output once, at the peak rates.
struct PeakTimes {
  double compute, memory;
};

struct Simulated {
  double seconds;
  std::optional<PeakTimes> peaks = std::nullopt;
  std::vector<std::string> notes = {};  // of compiling it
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
  bool is_fitted = false;          // the platform's figures were chosen with it in view
};

// `sizes` are M, N and K.
Simulated time_gpu_gemm(std::vector<std::int64_t> sizes, const std::string& type, bool is_deepbench,
                        const Platform& platform);

// The columns that give a size of some kind of kernel.
std::vector<std::string> kernel_size_columns();

// Each is empty if the columns are not of its forms. docs/validation.md lists those.
std::vector<Measurement> measured_kernels(const MeasuredRow& row);
std::vector<Measurement> measured_copies(const MeasuredRow& row);
std::vector<Measurement> measured_programs(const MeasuredRow& row);
std::vector<Measurement> measured_decoder_layers(const MeasuredRow& row);
std::vector<Measurement> measured_operations(const MeasuredRow& row);

std::vector<Measurement> read_measurements(const RowSources& sources);

}  // namespace tvp
