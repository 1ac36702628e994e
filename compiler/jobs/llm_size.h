#pragma once

#include "compiler/jobs/llm_program.h"

namespace tvp::llm {

// A lower bound on the bytes that compile_job() would find, from the job's sizes alone.
JobFacts least_hbm_use(const Job& job, const Split& split, Precision precision,
                       const Target& target);

}  // namespace tvp::llm
