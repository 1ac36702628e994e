#include "tools/pod/scheduler.h"

#include <algorithm>
#include <functional>
#include <map>
#include <random>
#include <set>
#include <utility>

#include "support/input_error.h"
#include "support/uniform.h"

namespace tvp {
namespace {

constexpr std::uint64_t kMostFailures = 100'000;

class JobScheduler {
 public:
  JobScheduler(const PodPlan& plan, const PodConfig& pod, Placement& placement, std::uint64_t seed,
               bool keeps_circuits)
      : plan_(plan),
        placement_(placement),
        keeps_circuits_(keeps_circuits),
        progress_(plan.jobs.size()),
        cubes_(pod.cubes()),
        is_free_(pod.cubes(), true),
        random_(seed) {
    outcome_.jobs.resize(plan.jobs.size());
  }

  PodOutcome run() {
    for (std::size_t job = 0; job < plan_.jobs.size(); ++job)
      at(plan_.jobs[job].arrival, [this, job] { arrive(job); });
    for (const CubeFailure& failure : plan_.failures)
      at(failure.at, [this, failure] { fail(failure.cube, failure.repair); });
    if (plan_.mean_time_to_failure > 0) plan_random_failure();
    while (!events_.empty() && outcome_.finished + abandoned_ < plan_.jobs.size()) {
      pass_time(events_.begin()->first);
      while (!events_.empty() && events_.begin()->first == now_)
        events_.extract(events_.begin()).mapped()();
      start_what_fits();
    }
    outcome_.seconds = now_;
    const double all = std::max(now_, 1e-9) * static_cast<double>(cubes_.size());
    outcome_.utilisation = held_ / all;
    outcome_.goodput /= all;
    outcome_.fragmentation /= std::max(now_, 1e-9);
    outcome_.mean_wait /= static_cast<double>(std::max<std::uint64_t>(outcome_.finished, 1));
    return outcome_;
  }

 private:
  struct Progress {
    double saved = 0;
    double working_since = 0;
  };
  struct Cube {
    std::optional<std::size_t> job;
    int faults = 0;
    bool is_lost = false;  // it will never be repaired
  };

  void at(double time, std::function<void()> action) { events_.emplace(time, std::move(action)); }

  void pass_time(double until) {
    const auto free = static_cast<double>(std::count(is_free_.begin(), is_free_.end(), true));
    if (free > 0)
      outcome_.fragmentation += (until - now_) * (1 - placement_.largest_slice(is_free_) / free);
    held_ += (until - now_) * static_cast<double>(std::ranges::count_if(
                                  cubes_, [](const Cube& cube) { return cube.job.has_value(); }));
    now_ = until;
  }

  void arrive(std::size_t job) { waiting_[plan_.jobs[job].slice.shape].insert(job); }

  // Jobs of one shape fit or fail alike, so only the first of each shape is tried.
  void start_what_fits() {
    std::vector<bool> may_be_free;
    for (const Cube& cube : cubes_) may_be_free.push_back(!cube.is_lost);
    std::set<std::size_t> firsts;
    for (auto& [shape, jobs] : waiting_) {
      if (jobs.empty()) continue;
      if (placement_.find({shape}, may_be_free, {}).empty()) {
        abandoned_ += std::exchange(jobs, {}).size();
      } else {
        firsts.insert(*jobs.begin());
      }
    }
    while (!firsts.empty()) {
      const std::size_t job = firsts.extract(firsts.begin()).value();
      std::vector<int> cubes =
          placement_.find(plan_.jobs[job].slice, is_free_, outcome_.jobs[job].cubes);
      if (cubes.empty()) continue;
      start(job, std::move(cubes));
      std::set<std::size_t>& alike = waiting_[plan_.jobs[job].slice.shape];
      alike.erase(job);
      if (!alike.empty()) firsts.insert(*alike.begin());
    }
  }

  void start(std::size_t job, std::vector<int> cubes) {
    JobOutcome& outcome = outcome_.jobs[job];
    outcome.circuits = placement_.wire(plan_.jobs[job].slice, cubes);
    if (!keeps_circuits_) outcome.circuits = std::vector<OpticalPod::Circuit>();
    for (const int cube : cubes) {
      cubes_[cube].job = job;
      is_free_[cube] = false;
    }
    outcome.cubes = std::move(cubes);
    outcome.start = outcome.start.value_or(now_);
    progress_[job].working_since = now_ + placement_.setup_seconds();
    at(progress_[job].working_since + plan_.jobs[job].duration - progress_[job].saved,
       [this, job, attempt = outcome.restarts] {
         if (outcome_.jobs[job].restarts == attempt) finish(job);
       });
  }

  void release(std::size_t job) {
    placement_.release(outcome_.jobs[job].cubes);
    for (const int cube : outcome_.jobs[job].cubes) {
      cubes_[cube].job.reset();
      is_free_[cube] = cubes_[cube].faults == 0;
    }
  }

  void finish(std::size_t job) {
    release(job);
    JobOutcome& outcome = outcome_.jobs[job];
    outcome.end = now_;

    ++outcome_.finished;
    outcome_.goodput += plan_.jobs[job].duration * static_cast<double>(outcome.cubes.size());
    outcome_.mean_wait += outcome.start.value() - plan_.jobs[job].arrival;
  }

  void fail(int cube, double repair) {
    require(++outcome_.failures <= kMostFailures,
            "the jobs have not ended after {} failures; they need rarer failures, or checkpoints",
            kMostFailures);
    ++cubes_[cube].faults;
    is_free_[cube] = false;
    if (std::isinf(repair)) {
      cubes_[cube].is_lost = true;
    } else {
      at(now_ + repair, [this, cube] { is_free_[cube] = --cubes_[cube].faults == 0; });
    }
    if (!cubes_[cube].job) return;
    const std::size_t job = cubes_[cube].job.value();
    const double worked = std::max(0.0, now_ - progress_[job].working_since);
    progress_[job].saved +=
        worked - (plan_.checkpoint > 0 ? std::fmod(worked, plan_.checkpoint) : 0);
    ++outcome_.jobs[job].restarts;
    ++outcome_.restarts;
    release(job);
    arrive(job);
  }

  // The draws do not depend on the jobs, so every kind of pod meets the same failures.
  void plan_random_failure() {
    const double gap = -std::log1p(-uniform_from(random_())) * plan_.mean_time_to_failure /
                       static_cast<double>(cubes_.size());
    at(now_ + gap, [this] {
      fail(static_cast<int>(random_() % cubes_.size()), plan_.repair);
      plan_random_failure();
    });
  }

  const PodPlan& plan_;
  Placement& placement_;
  bool keeps_circuits_;
  PodOutcome outcome_;
  std::vector<Progress> progress_;
  std::vector<Cube> cubes_;
  std::vector<bool> is_free_;
  std::map<Coordinates, std::set<std::size_t>> waiting_;  // by shape
  std::multimap<double, std::function<void()>> events_;
  std::mt19937_64 random_;
  double now_ = 0;
  double held_ = 0;              // cube-seconds
  std::uint64_t abandoned_ = 0;  // jobs that can never fit
};

}  // namespace

PodOutcome schedule_jobs(const PodPlan& plan, const PodConfig& pod, Placement& placement,
                         std::uint64_t seed, bool keeps_circuits) {
  return JobScheduler(plan, pod, placement, seed, keeps_circuits).run();
}

}  // namespace tvp
