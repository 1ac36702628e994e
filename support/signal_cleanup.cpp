#include "support/signal_cleanup.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <functional>
#include <map>
#include <set>

namespace tvp {
namespace {

constexpr std::array kEndingSignals = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU};

// It changes only while the signals are held, so the handler finds it whole.
struct Leftovers {
  // Whether its files go with it. In this order, a folder comes after what is in it.
  std::map<std::string, bool, std::greater<>> paths;
  std::set<pid_t> children;
};

// Never destroyed, since a signal may come while the process exits.
Leftovers& leftovers() {
  static auto* const all = new Leftovers;
  return *all;
}

sigset_t ending_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : kEndingSignals) sigaddset(&signals, signal);
  return signals;
}

// opendir() allocates, which a signal handler must not.
void remove_files_in(const char* folder) {
  const int descriptor = open(folder, O_RDONLY | O_DIRECTORY);
  alignas(dirent64) std::array<char, 2048> entries;
  for (ssize_t size = 0; (size = getdents64(descriptor, entries.data(), entries.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + at);
      unlinkat(descriptor, entry->d_name, 0);
      at += entry->d_reclen;
    }
  }
  close(descriptor);
}

void terminate_and_wait(pid_t child) {
  kill(child, SIGTERM);
  kill(child, SIGCONT);  // it may have been stopped
  waitpid(child, nullptr, 0);
}

void clean_up_and_end(int signal) {
  for (const pid_t child : leftovers().children) terminate_and_wait(child);
  for (const auto& [path, with_files] : leftovers().paths) {
    if (with_files) remove_files_in(path.c_str());
    if (unlink(path.c_str()) != 0) rmdir(path.c_str());
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
}

void handle_with_cleanup(int signal) {
  struct sigaction action = {};
  action.sa_handler = clean_up_and_end;
  action.sa_mask = ending_signals();
  sigaction(signal, &action, nullptr);
}

}  // namespace

void clean_up_on_signals() {
  leftovers();
  for (const int signal : kEndingSignals) {
    struct sigaction before = {};
    sigaction(signal, nullptr, &before);
    // One that is ignored, as under nohup, stays so.
    if (before.sa_handler != SIG_IGN) handle_with_cleanup(signal);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // the write then fails, as on a full disk
}

void remove_on_signal(const std::string& path) {
  const SignalsHeld held;
  leftovers().paths[path] = false;
}

void remove_with_files_on_signal(const std::string& folder) {
  const SignalsHeld held;
  leftovers().paths[folder] = true;
}

void keep_on_signal(const std::string& path) {
  const SignalsHeld held;
  leftovers().paths.erase(path);
}

pid_t fork_with_cleanup() {
  const SignalsHeld held;
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child > 0) leftovers().children.insert(child);
  if (child != 0) return child;
  leftovers() = {};
  handle_with_cleanup(SIGTERM);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != parent) _exit(1);
  return 0;
}

void end_child(pid_t child) {
  const SignalsHeld held;
  terminate_and_wait(child);
  forget_child(child);
}

void forget_child(pid_t child) {
  const SignalsHeld held;
  leftovers().children.erase(child);
}

SignalsHeld::SignalsHeld() {
  const sigset_t held = ending_signals();
  sigprocmask(SIG_BLOCK, &held, &before_);
}

SignalsHeld::~SignalsHeld() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

}  // namespace tvp
