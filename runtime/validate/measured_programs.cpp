// Rows that name a program of their own: a StableHLO or an ONNX file.
#include "runtime/validate/timed_graph.h"
#include "runtime/workload/build_executable.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {

std::vector<Measurement> measured_programs(const MeasuredRow& row) {
  const bool has_pass = row.has_column("pass");
  std::string file = row.text("program");
  if (file.empty() && !has_pass && !row.has_column("operations")) return {};
  if (!file.empty()) {
    for (const std::string& column : joined(kernel_size_columns(), {"image", "inputs"}))
      require(
          row.word(column).empty(),
          "a program has its own sizes, and takes no {}; a column 'dims' sets those that an ONNX "
          "model leaves open, as in batch=8",
          column);
  }
  std::vector<std::string> dims;
  const std::string typed_dims = row.text("dims");
  for (const std::string_view dim : words_of(typed_dims, " ,")) dims.emplace_back(dim);
  std::string name = row.text("name");
  if (name.empty() && has_pass) name = row.text("model") + "_" + row.word("pass");
  require(!file.empty() || !row.sources().programs.empty(),
          "it describes a program in words; name its file in a column 'program', or give "
          "--programs with a folder that has {}.mlir",
          printable(name));
  const std::filesystem::path& folder = row.sources().programs;
  if (file.empty()) file = name + ".mlir";
  const std::filesystem::path path =
      (folder.empty() ? row.sources().file.parent_path() : folder) / file;
  const std::string extension = lower_case(path.extension().string());
  require(extension == ".mlir" || extension == ".onnx",
          "the program '{}' must be a .mlir or an .onnx file", printable(file));
  require(std::filesystem::exists(path), "the program {} does not exist", printable(path.string()));
  // StableHLO has its own types. An ONNX model in float32 may have been run in bf16.
  const std::string type = type_in(row, "dtype");
  require(type == "bf16" || type == "f32", "dtype is bf16 or f32, and not '{}'", type);
  const bool narrows = extension == ".onnx" && type == "bf16" && !row.word("dtype").empty();
  return {{name.empty() ? file : name, [path, dims, narrows](const Platform& platform) {
             return time_executable(build_executable({.workload = path.string(),
                                                      .dims = dims,
                                                      .precision = narrows ? "bf16" : "",
                                                      .timing_only = true},
                                                     platform),
                                    platform);
           }}};
}

}  // namespace tvp
