#include "runtime/report/page.h"

#include "runtime/report/json.h"
#include "support/text.h"

namespace tvp {
// The scripts put users' text into the page only as text nodes. In the data, '<' is escaped, so no
// name can end the element that holds it.
void write_page(std::string_view kind, const Json& data, std::ostream& out) {
  out << "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
         "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
         "<link rel=\"icon\" href=\"data:,\">\n<title>tensorvp</title>\n<style>\n"
      << page_part("page.css")
      << "</style>\n<main></main>\n<script type=\"application/json\" id=\"data\">"
      << replaced(json_text(data), "<", "\\u003c") << "</script>\n<script>\n"
      << page_part("widgets.js") << page_part("run_widgets.js")
      << page_part(std::string(kind) + ".js") << "</script>\n</html>\n";
}

}  // namespace tvp
