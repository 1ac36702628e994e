#pragma once

#include <deque>
#include <functional>
#include <systemc>
#include <vector>

namespace tvp {

// SystemC threads for blocking calls that overlap. Making a thread is slow, so each is used again,
// and there are only as many as were ever busy at once.
class ThreadPool {
 public:
  // From any process. The job starts in this delta cycle, once the caller waits or returns.
  void run(std::function<void()> job);

 private:
  struct Worker {
    std::function<void()> job;
    sc_core::sc_event has_job;
  };

  void work(Worker& worker);

  std::deque<Worker> workers_;
  std::vector<Worker*> idle_;
};

}  // namespace tvp
