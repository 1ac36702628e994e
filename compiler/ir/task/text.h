#pragma once

#include "compiler/ir/task/task.h"

namespace tvp::task {

// Each task with the tasks that it needs, and its commands with their buffers. docs/compiler.md
// shows how to read it.
std::string to_string(const TaskProgram& program);

}  // namespace tvp::task
