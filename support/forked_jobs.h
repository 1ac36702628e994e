#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tvp {

// Jobs in copies of this process: SystemC elaborates only once in each.
class ForkedJobs {
 public:
  struct Ended {
    // kRefused is an InputError, and kUnwritten an OutputError.
    enum Status : std::uint8_t { kReturned, kFailed, kRefused, kUnwritten, kKilled };
    std::size_t number;
    Status status;
    std::string text;                      // what it returned, or why it did not
    std::vector<std::string> inputs = {};  // the files that it read, for record_input()

    // To pass it to another process.
    std::string packed() const;
    static Ended unpacked(std::string_view bytes);
  };

  explicit ForkedJobs(std::function<std::string(std::size_t)> work) : work_(std::move(work)) {}
  ForkedJobs(const ForkedJobs&) = delete;
  ForkedJobs& operator=(const ForkedJobs&) = delete;
  // Ends those that still run.
  ~ForkedJobs();

  void start(std::size_t number);
  std::size_t running() const { return running_.size(); }
  // One that has ended, if there is one or it `waits`.
  std::optional<Ended> collect(bool waits);

 private:
  // The file in memory is where the child leaves its answer.
  struct Job {
    std::size_t number;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> answer;
  };

  std::function<std::string(std::size_t)> work_;
  std::map<int, Job> running_;  // by process
};

// Runs work(i) for each i below `count`, `at_once` at a time. Here, on_result(i, what it returned)
// is called as they end. What a job throws is thrown again here.
void run_forked(std::size_t count, std::size_t at_once,
                const std::function<std::string(std::size_t)>& work,
                const std::function<void(std::size_t, std::string)>& on_result);

// The cores that this process may use.
std::size_t usable_cores();

}  // namespace tvp
