#pragma once

#include "compiler/frontends/llm/json_file.h"
#include "compiler/frontends/llm/model_config.h"

namespace tvp::llm {

// From a config's fields, as transformers' modeling_rope_utils.py has it. Throws InputError.
Rotary rotary_of(const Json& config, std::int64_t head_size);

}  // namespace tvp::llm
