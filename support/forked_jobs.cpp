#include "support/forked_jobs.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <map>
#include <memory>
#include <system_error>

#include "support/input_error.h"

namespace tvp {
namespace {

void check_call(bool worked, const char* call) {
  if (!worked) throw std::system_error(errno, std::generic_category(), call);
}

[[noreturn]] void end_job(std::FILE* answer, ForkedJobs::Ended::Status status,
                          std::string_view text) {
  const bool is_written =
      std::fwrite(text.data(), 1, text.size(), answer) == text.size() && std::fflush(answer) == 0;
  _exit(is_written ? status : ForkedJobs::Ended::kFailed);
}

}  // namespace

void ForkedJobs::start(std::size_t number) {
  Job job = {number, {fdopen(memfd_create("answer", 0), "w+"), std::fclose}};
  check_call(job.answer != nullptr, "memfd_create");
  const pid_t child = fork();
  check_call(child >= 0, "fork");
  if (child > 0) return void(running_.emplace(child, std::move(job)));
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    end_job(job.answer.get(), Ended::kReturned, work_(number));
  } catch (const InputError& error) {
    end_job(job.answer.get(), Ended::kRefused, error.what());
  } catch (const std::exception& error) {
    end_job(job.answer.get(), Ended::kFailed, error.what());
  }
}

std::optional<ForkedJobs::Ended> ForkedJobs::collect(bool waits) {
  if (running_.empty()) return std::nullopt;
  int status = 0;
  const pid_t child = waitpid(-1, &status, waits ? 0 : WNOHANG);
  check_call(child >= 0, "waitpid");
  const auto ended = running_.extract(child);
  if (ended.empty()) return std::nullopt;
  const auto& [number, answer] = ended.mapped();
  if (!WIFEXITED(status))
    return Ended{number, Ended::kKilled,
                 fmt::format("its process ended by signal {}", WTERMSIG(status))};
  std::fseek(answer.get(), 0, SEEK_END);
  std::string text(std::ftell(answer.get()), 0);
  std::fseek(answer.get(), 0, SEEK_SET);
  check_call(std::fread(text.data(), 1, text.size(), answer.get()) == text.size(), "fread");
  return Ended{number, static_cast<Ended::Status>(WEXITSTATUS(status)), text};
}

void run_forked(std::size_t count, std::size_t at_once,
                const std::function<std::string(std::size_t)>& work,
                const std::function<void(std::size_t, std::string)>& on_result) {
  ForkedJobs jobs(work);
  for (std::size_t next = 0; next < count || jobs.running() > 0;) {
    if (next < count && jobs.running() < at_once) {
      jobs.start(next++);
    } else if (const std::optional<ForkedJobs::Ended> ended = jobs.collect(true)) {
      require(ended->status != ForkedJobs::Ended::kRefused, "{}", ended->text);
      if (ended->status != ForkedJobs::Ended::kReturned)
        throw std::runtime_error(fmt::format("job {}: {}", ended->number, ended->text));
      on_result(ended->number, ended->text);
    }
  }
}

std::size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace tvp
