#include "runtime/sweep/dispatch.h"

#include <dlfcn.h>

#include <chrono>
#include <filesystem>
#include <thread>

#include "support/input_error.h"
#include "support/text.h"

// A rank asks with an empty letter, and is sent a point's number, or an empty letter once there are
// no more. It reports with a packed ForkedJobs::Ended.
namespace tvp {
namespace {

void rest() { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }

}  // namespace

Cluster* join_cluster() {
  std::int64_t launched = 1;
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* value = std::getenv(variable); value != nullptr && launched == 1)
      launched = parse_integer(value).value_or(1);
  }
  if (launched <= 1) return nullptr;
  const std::filesystem::path path =
      std::filesystem::canonical("/proc/self/exe").parent_path() / "../lib/tensorvp/libtvp_mpi.so";
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (module == nullptr)
    throw InputError("it was started as {} ranks, and needs a build with MPI for that: {}",
                     launched, dlerror());
  Cluster* cluster = reinterpret_cast<Cluster* (*)()>(dlsym(module, "tvp_start_mpi"))();
  require(cluster->size() > 1,
          "it was started as {} ranks that cannot reach each other; use the mpirun of the MPI that "
          "it was built with, or srun --mpi=pmix",
          launched);
  return cluster;
}

void lead_sweep(const std::vector<std::size_t>& points, ForkedJobs& jobs, std::size_t at_once,
                Cluster* cluster, const std::function<void(const ForkedJobs::Ended&)>& on_result) {
  std::size_t next = 0, done = 0;
  int asking = cluster == nullptr ? 0 : cluster->size() - 1;
  while (done < points.size() || asking > 0) {
    if (next < points.size() && jobs.running() < at_once) {
      jobs.start(points[next++]);
    } else if (const std::optional<ForkedJobs::Ended> ended = jobs.collect(cluster == nullptr)) {
      on_result(*ended);
      ++done;
    } else if (const auto letter = cluster == nullptr ? std::nullopt : cluster->receive();
               !letter) {
      rest();
    } else if (letter->text.empty()) {
      asking -= next == points.size() ? 1 : 0;
      cluster->send(letter->sender, next == points.size() ? "" : std::to_string(points[next++]));
    } else {
      on_result(ForkedJobs::Ended::unpacked(letter->text));
      ++done;
    }
  }
}

void follow_sweep(ForkedJobs& jobs, std::size_t at_once, Cluster& cluster) {
  for (bool has_more = true; has_more || jobs.running() > 0;) {
    if (has_more && jobs.running() < at_once) {
      cluster.send(0, "");
      std::optional<Cluster::Letter> answer = cluster.receive();
      for (; !answer; answer = cluster.receive()) rest();
      has_more = !answer->text.empty();
      if (has_more) jobs.start(std::stoull(answer->text));
    } else if (const std::optional<ForkedJobs::Ended> ended = jobs.collect(true)) {
      cluster.send(0, ended->packed());
    }
  }
}

}  // namespace tvp
