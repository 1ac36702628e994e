#include "support/output_files.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "support/input_error.h"

namespace tvp {
namespace {

namespace fs = std::filesystem;

constexpr std::array kEndingSignals = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU};

// Never destroyed, since a signal may come while the process exits.
std::vector<std::string>& all_drafts() {
  static auto* const drafts = new std::vector<std::string>;
  return *drafts;
}

void remove_drafts_and_end(int signal) {
  for (const std::string& draft : all_drafts()) unlink(draft.c_str());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// While it lives, those signals wait.
class SignalsHeld {
 public:
  SignalsHeld() {
    sigset_t held;
    sigemptyset(&held);
    for (const int signal : kEndingSignals) sigaddset(&held, signal);
    sigprocmask(SIG_BLOCK, &held, &before_);
  }
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;
  ~SignalsHeld() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_;
};

}  // namespace

void remove_drafts_on_signals() {
  all_drafts();
  for (const int signal : kEndingSignals) {
    if (std::signal(signal, remove_drafts_and_end) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // the write then fails, as on a full disk
}

OutputFiles::~OutputFiles() {
  std::error_code ignored;
  for (const Staged& file : staged_) fs::remove(file.draft, ignored);
}

void OutputFiles::add(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  write(open(path));
  close_last();
}

std::ostream& OutputFiles::open(const fs::path& path) {
  std::error_code error;
  fs::path draft = path;
  require(!fs::is_directory(path, error), "cannot write {}: it is a folder", path.string());
  if (!fs::is_other(path, error)) {
    const fs::path target = fs::weakly_canonical(fs::absolute(path), error);
    if (!error) fs::create_directories(target.parent_path(), error);
    require(!error, "cannot write {}: {}", path.string(), error.message());
    require(std::ranges::count(staged_, target, &Staged::target) == 0,
            "cannot write {}: two outputs have that name", path.string());
    draft = target.parent_path() / fmt::format(".tensorvp-{}-{}", getpid(), staged_.size());
    staged_.push_back({draft, target});
    const SignalsHeld held;
    all_drafts().push_back(draft);
  }
  std::ofstream& out = open_.emplace_back(path, std::ofstream(draft, std::ios::binary)).second;
  require(out.good(), "cannot write {}: {}", path.string(), last_error());
  return out;
}

void OutputFiles::close_last() {
  auto& [path, out] = open_.back();
  out.close();
  require(out.good(), "cannot write {}: {}", path.string(), last_error());
  open_.pop_back();
}

void OutputFiles::commit() {
  while (!open_.empty()) close_last();
  const SignalsHeld held;
  for (const Staged& file : staged_) {
    std::error_code error;
    fs::rename(file.draft, file.target, error);
    require(!error, "cannot write {}: {}", file.target.string(), error.message());
  }
  staged_.clear();
}

}  // namespace tvp
