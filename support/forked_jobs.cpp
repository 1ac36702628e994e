#include "support/forked_jobs.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <map>
#include <memory>
#include <system_error>

#include "support/input_error.h"
#include "support/input_files.h"
#include "support/signal_cleanup.h"

namespace tvp {
namespace {

constexpr int kAnswerUnwritten = 3;  // a child's exit status

void check_call(bool worked, const char* call) {
  if (!worked) throw std::system_error(errno, std::generic_category(), call);
}

[[noreturn]] void end_job(std::FILE* answer, ForkedJobs::Ended ended) {
  for (const auto& [path, stamp] : recorded_inputs()) ended.inputs.push_back(path);
  const std::string bytes = ended.packed();
  const bool is_written = std::fwrite(bytes.data(), 1, bytes.size(), answer) == bytes.size() &&
                          std::fflush(answer) == 0;
  _exit(is_written ? 0 : kAnswerUnwritten);
}

}  // namespace

// The number, the status and each input end in a zero byte. An empty field comes before the text.
std::string ForkedJobs::Ended::packed() const {
  std::string bytes = std::to_string(number) + '\0' + std::to_string(status) + '\0';
  for (const std::string& input : inputs) {
    if (!input.empty()) bytes += input + '\0';
  }
  return bytes + '\0' + text;
}

ForkedJobs::Ended ForkedJobs::Ended::unpacked(std::string_view bytes) {
  const auto next_field = [&] {
    std::string field(bytes.substr(0, bytes.find('\0')));
    bytes = bytes.substr(field.size() + 1);
    return field;
  };
  Ended ended = {std::stoull(next_field()), static_cast<Status>(std::stoi(next_field())), ""};
  for (std::string input = next_field(); !input.empty(); input = next_field())
    ended.inputs.push_back(input);
  ended.text = bytes;
  return ended;
}

ForkedJobs::~ForkedJobs() {
  for (const auto& [child, job] : running_) end_child(child);
}

void ForkedJobs::start(std::size_t number) {
  Job job = {number, {fdopen(memfd_create("answer", 0), "w+"), std::fclose}};
  check_call(job.answer != nullptr, "memfd_create");
  const pid_t child = fork_with_cleanup();
  check_call(child >= 0, "fork");
  if (child > 0) return void(running_.emplace(child, std::move(job)));
  restart_recorded_inputs();
  try {
    end_job(job.answer.get(), {number, Ended::kReturned, work_(number)});
  } catch (const OutputError& error) {
    end_job(job.answer.get(), {number, Ended::kUnwritten, error.what()});
  } catch (const InputError& error) {
    end_job(job.answer.get(), {number, Ended::kRefused, error.what()});
  } catch (const std::exception& error) {
    end_job(job.answer.get(), {number, Ended::kFailed, error.what()});
  }
}

std::optional<ForkedJobs::Ended> ForkedJobs::collect(bool waits) {
  if (running_.empty()) return std::nullopt;
  int status = 0;
  // With one job, it leaves alone any other children of a program that has us as a library.
  const pid_t awaited = running_.size() == 1 ? running_.begin()->first : -1;
  pid_t child = TEMP_FAILURE_RETRY(waitpid(awaited, &status, waits ? 0 : WNOHANG));
  // If SIGCHLD is ignored, that fails once the children have ended. Their answers are still there.
  if (child < 0 && errno == ECHILD) child = running_.begin()->first;
  check_call(child >= 0, "waitpid");
  const auto ended = running_.extract(child);
  if (ended.empty()) return std::nullopt;
  forget_child(child);
  const auto& [number, answer] = ended.mapped();
  if (!WIFEXITED(status))
    return Ended{number, Ended::kKilled,
                 fmt::format("its process ended by signal {}", WTERMSIG(status))};
  if (WEXITSTATUS(status) == kAnswerUnwritten)
    return Ended{number, Ended::kUnwritten,
                 "cannot write a result: memory is full, or the size of files is limited"};
  std::fseek(answer.get(), 0, SEEK_END);
  std::string bytes(std::ftell(answer.get()), 0);
  if (bytes.empty())  // a library has called exit()
    return Ended{number, Ended::kFailed,
                 fmt::format("its process ended with status {}", WEXITSTATUS(status))};
  std::fseek(answer.get(), 0, SEEK_SET);
  check_call(std::fread(bytes.data(), 1, bytes.size(), answer.get()) == bytes.size(), "fread");
  return Ended::unpacked(bytes);
}

void run_forked(std::size_t count, std::size_t at_once,
                const std::function<std::string(std::size_t)>& work,
                const std::function<void(std::size_t, std::string)>& on_result) {
  ForkedJobs jobs(work);
  for (std::size_t next = 0; next < count || jobs.running() > 0;) {
    if (next < count && jobs.running() < at_once) {
      jobs.start(next++);
    } else if (const std::optional<ForkedJobs::Ended> ended = jobs.collect(true)) {
      for (const std::string& input : ended->inputs) record_input(input);
      if (ended->status == ForkedJobs::Ended::kUnwritten) throw OutputError("{}", ended->text);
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
