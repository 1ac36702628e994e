#include "runtime/run/cosim_options.h"

#include "support/input_error.h"
#include "support/text.h"

namespace tvp {

WaveDraft::WaveDraft(const std::string& target) : target_(target) {
  if (target.empty()) return;
  const std::string extension = lower_case(std::filesystem::path(target).extension().string());
  require(extension == ".fst" || extension == ".vcd",
          "--waves {}: the name must end in .fst or .vcd", target);
  path_ = folder_.emplace().path() / ("waves" + extension);
}

void WaveDraft::stage(OutputFiles& files, std::vector<std::string>& notes) const {
  if (target_.empty()) return;
  if (std::filesystem::exists(path_)) {
    require(!std::filesystem::is_empty(path_),
            "cannot write {}: its draft in {} is incomplete; is that disk full?", target_,
            std::filesystem::temp_directory_path().string());
    files.add(target_, [&](std::ostream& out) { write_bytes(out, map_file(path_).span()); });
  } else {
    notes.emplace_back("no waves are written, since the design recorded none");
  }
}

}  // namespace tvp
