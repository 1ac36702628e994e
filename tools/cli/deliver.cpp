#include <fmt/ranges.h>

#include <iostream>

#include "runtime/report/json.h"
#include "support/input_error.h"
#include "support/text.h"
#include "tools/cli/commands.h"

namespace tvp {

void deliver(const Arguments& arguments, OutputFiles& files, const Json& json,
             const std::string& text) {
  Json whole = {{"schema", 1}};
  whole.update(json);
  const auto write_json = [&](std::ostream& out) { out << json_text(whole, 2) << '\n'; };
  const bool to_standard_output = arguments.json == "-";
  if (!arguments.json.empty() && !to_standard_output) files.add(arguments.json, write_json);
  flush_standard_output();  // firmware has printed there
  files.commit();
  if (to_standard_output) {
    write_json(std::cout);
  } else {
    std::cout << text;
  }
  flush_standard_output();
}

void flush_standard_output() {
  require(std::cout.flush().good(), "cannot write to standard output");
}

void tell(std::string_view kind, std::string_view message) {
  std::cerr << "tensorvp: " << kind << ": ";
  // A message may quote a whole file that is one word.
  constexpr std::size_t kLongestWord = 1024;
  for (const std::string& line : split(message, '\n')) {
    std::vector<std::string> words = split(printable(line), ' ');
    for (std::string& word : words) {
      if (word.size() > kLongestWord)
        word.replace(kLongestWord / 2, word.size() - kLongestWord, "...");
    }
    std::cerr << fmt::format("{}\n", fmt::join(words, " "));
  }
}

}  // namespace tvp
