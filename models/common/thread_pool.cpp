#include "models/common/thread_pool.h"

#include <utility>

namespace tvp {

void ThreadPool::run(std::function<void()> job) {
  if (idle_.empty()) {
    Worker& worker = workers_.emplace_back();
    worker.job = std::move(job);
    sc_core::sc_spawn([this, &worker] { work(worker); }, sc_core::sc_gen_unique_name("worker"));
    return;
  }
  Worker& worker = *idle_.back();
  idle_.pop_back();
  worker.job = std::move(job);
  worker.has_job.notify();
}

void ThreadPool::work(Worker& worker) {
  for (;; sc_core::wait(worker.has_job)) {
    std::exchange(worker.job, nullptr)();
    idle_.push_back(&worker);
  }
}

}  // namespace tvp
