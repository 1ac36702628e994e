#include "support/forked_jobs.h"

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

enum Status : std::uint8_t { kReturned, kFailed, kRefused };

void check(bool worked, const char* call) {
  if (!worked) throw std::system_error(errno, std::generic_category(), call);
}

// A child, and the file in memory where it leaves its answer.
class Job {
 public:
  Job(std::size_t number, const std::function<std::string(std::size_t)>& work)
      : number_(number), answer_(fdopen(memfd_create("answer", 0), "w+"), std::fclose) {
    check(answer_ != nullptr, "memfd_create");
    child_ = fork();
    check(child_ >= 0, "fork");
    if (child_ > 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
      end(kReturned, work(number));
    } catch (const InputError& error) {
      end(kRefused, error.what());
    } catch (const std::exception& error) {
      end(kFailed, error.what());
    }
  }

  std::size_t number() const { return number_; }
  pid_t child() const { return child_; }

  std::string result(int status) const {
    if (!WIFEXITED(status))
      throw std::runtime_error(fmt::format("job {} ended by signal {}", number_, WTERMSIG(status)));
    std::fseek(answer_.get(), 0, SEEK_END);
    std::string text(std::ftell(answer_.get()), 0);
    std::fseek(answer_.get(), 0, SEEK_SET);
    check(std::fread(text.data(), 1, text.size(), answer_.get()) == text.size(), "fread");
    require(WEXITSTATUS(status) != kRefused, "{}", text);
    if (WEXITSTATUS(status) != kReturned) throw std::runtime_error(text);
    return text;
  }

 private:
  [[noreturn]] void end(Status status, std::string_view text) const {
    const bool is_written =
        std::fwrite(text.data(), 1, text.size(), answer_.get()) == text.size() &&
        std::fflush(answer_.get()) == 0;
    _exit(is_written ? status : kFailed);
  }

  std::size_t number_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> answer_;
  pid_t child_;
};

}  // namespace

void run_forked(std::size_t count, std::size_t at_once,
                const std::function<std::string(std::size_t)>& work,
                const std::function<void(std::size_t, std::string)>& on_result) {
  std::map<pid_t, Job> running;
  for (std::size_t next = 0; next < count || !running.empty();) {
    if (next < count && running.size() < at_once) {
      Job job(next++, work);
      const pid_t child = job.child();
      running.emplace(child, std::move(job));
      continue;
    }
    int status = 0;
    const pid_t child = wait(&status);
    check(child > 0, "wait");
    if (const auto ended = running.extract(child))
      on_result(ended.mapped().number(), ended.mapped().result(status));
  }
}

}  // namespace tvp
