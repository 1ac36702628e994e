#pragma once

#include "runtime/report/report.h"
#include "runtime/session/launch_options.h"
#include "runtime/worker/channel.h"

namespace tvp::worker {

// Adds the outputs, and the report as JSON, as text and as a page. The few figures that every
// caller reads are fields of their own, so that the owner need not parse the report.
void add_result(const Report& report, const Json& json, const std::string& text, Reply& reply);

// Sends "progress" replies, at most ten a second.
ProgressCallback progress_sender(int socket);

}  // namespace tvp::worker
