#pragma once

#include <sys/types.h>

#include <csignal>
#include <string>

// What Ctrl-C and its like must not leave behind: drafts, temporary folders and child processes.
namespace tvp {

// For a program's start. The signal still ends the program, after the cleanup.
void clean_up_on_signals();

// Takes a file, or a folder that is empty once the other paths are gone.
void remove_on_signal(const std::string& path);
// Takes a folder, and the files in it.
void remove_with_files_on_signal(const std::string& folder);
void keep_on_signal(const std::string& path);

// As fork(). The child starts with nothing to clean up, and ends when its parent does.
pid_t fork_with_cleanup();
// Has a child clean up and end, and waits for that.
void end_child(pid_t child);
// For a child that has been waited for.
void forget_child(pid_t child);

// While it lives, those signals wait.
class SignalsHeld {
 public:
  SignalsHeld();
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;
  ~SignalsHeld();

 private:
  sigset_t before_;
};

}  // namespace tvp
