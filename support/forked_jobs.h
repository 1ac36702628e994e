#pragma once

#include <functional>
#include <string>

namespace tvp {

// Runs work(i) for each i below `count`, each in a copy of this process and `at_once` at a time:
// SystemC elaborates only once in a process. Here, on_result(i, what it returned) is called as they
// end. What a job throws is thrown again here.
void run_forked(std::size_t count, std::size_t at_once,
                const std::function<std::string(std::size_t)>& work,
                const std::function<void(std::size_t, std::string)>& on_result);

}  // namespace tvp
