#pragma once

#include <functional>
#include <string>
#include <vector>

#include "runtime/sweep/sweep_options.h"

// SystemC elaborates once in a process, so a program that wants several machines keeps each in a
// worker process. A worker does one run or one sweep, or holds one Session.
//
// A request (see channel.h) names what to `do`:
//
//   run, sweep   as the command line, with more `inputs` from memory
//   open         builds the Session's platform and wiring
//   load         first drops the executables in `unload`; then compiles a workload, and replies
//                with its `id` and the shapes of its `inputs`
//   launch       runs the executable `id` on `inputs`
//
// Options come as the words of a command line, in `arguments`, with paths that start from `folder`.
// So they mean what they do there, and are refused with the same messages. Any number of "progress"
// and "point" replies come before the last, which is "done", "refused" (exit code 2) or "failed".
//
// Each tensor is an object of its own, and ids outlast requests. So a later request can keep a
// tensor on the device, and a launch can name that in place of an offset.
namespace tvp::worker {

// Reads the words that follow `tensorvp`, for `run` or `sweep`. Throws InputError.
using CommandLineReader = std::function<SweepOptions(const std::vector<std::string>& words)>;

// Answers the requests on `socket` until that is closed. Standard input must be a pipe whose other
// end only the owner has: once that closes, the process ends, whatever it is doing.
void serve(int socket, const CommandLineReader& read_command_line);

}  // namespace tvp::worker
