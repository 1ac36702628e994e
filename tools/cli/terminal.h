#pragma once

#include <optional>

#include "runtime/run/run_options.h"
#include "tools/cli/commands.h"
#include "tools/report/progress_bar.h"

namespace tvp {

// Shows a command's notes and progress on standard error.
class Terminal {
 public:
  // It must not outlive the terminal.
  RunListener listener() {
    RunListener listener = {.on_note = [this](const std::string& note) {
      erase_bar();
      tell("note", note);
    }};
    if (ProgressBar().is_shown()) {
      listener.on_progress = [this](double share, const std::string& label) {
        (bar_ ? *bar_ : bar_.emplace()).update(share, label);
      };
    }
    return listener;
  }

  void erase_bar() { bar_.reset(); }

 private:
  std::optional<ProgressBar> bar_;
};

}  // namespace tvp
