#pragma once

#include "compiler/ir/task/task.h"

namespace tvp {

// Turns every dependency into a wait on sync flags: those between tasks, those between the commands
// of a task, and drains.
//
// A task on the TensorCores ends with a fence: a sync command that waits for the core's share of
// the task, and then adds one to flag 0 of every core. Fences complete in order, so "task t has
// finished everywhere" is one threshold of that flag. Nothing waits for a fence unless it needs
// that task.
void insert_waits(task::TaskProgram& program);

}  // namespace tvp
