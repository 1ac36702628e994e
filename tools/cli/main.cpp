#include <malloc.h>

#include <systemc>

#include "support/input_error.h"
#include "support/input_files.h"
#include "support/output_files.h"
#include "support/signal_cleanup.h"
#include "tools/cli/commands.h"

int sc_main(int argc, char** argv) {
  try {
    tvp::record_input("/proc/self/exe");
    if (argc == 3 && std::string_view(argv[1]) == "worker") return tvp::worker_command(argv[2]);
    return tvp::dispatch(argc, argv);
  } catch (const tvp::InputError& error) {
    tvp::tell("error", error.what());
  } catch (const std::bad_alloc&) {
    tvp::tell("error", "the host is out of memory; --timing-only needs far less");
  } catch (const std::filesystem::filesystem_error& error) {
    tvp::tell("error", error.what());
  } catch (const std::exception& error) {
    tvp::tell("internal error", error.what());
    return tvp::kSystemFailed;
  }
  return tvp::kBadInput;
}

int main(int argc, char** argv) {
  setenv("SC_COPYRIGHT_MESSAGE", "DISABLE", 1);
  // Tiles come and go by the thousand. Keeping their memory saves a page fault for each 4 KiB.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  tvp::clean_up_on_signals();
  tvp::reserve_standard_streams();
  return sc_core::sc_elab_and_sim(argc, argv);
}
