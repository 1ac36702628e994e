#pragma once

#include "compiler/ir/task/task.h"

namespace tvp {

// Orders the commands of one task by the tiles that they share. A command waits for the last write
// of each tile that it reads, and for the last uses of each tile that it writes. So a task only has
// to push its commands in an order that would be right if they ran in turn.
//
// Each wait is for commands that were pushed earlier, so none can deadlock. The overlap comes from
// the scalar core, which runs ahead of its queues.
void insert_tile_waits(task::Block& body, task::TaskProgram& program);

}  // namespace tvp
