#pragma once

#include "compiler/tpu/tasks/kernel_site.h"

// The tasks that only move bytes.
namespace tvp {

// Of a kernel::Copy. Returns the task's number.
int add_copy_task(const KernelSite& site);

// Brings up to two operands of one element each to the scalar cores, which wait for them and for
// all other work so far. Returns the variables that then hold them.
std::vector<Expr> read_scalars(const KernelSite& site, const std::vector<KernelOperand>& operands);

}  // namespace tvp
