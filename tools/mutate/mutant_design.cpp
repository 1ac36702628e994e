#include <Vsystolic_array.h>

#include <cstdlib>

#include "support/text.h"
#include "testbench/rtl/flat_array.h"

namespace tvp::cosim {
namespace {

class Mutant : public FlatArray<Vsystolic_array> {
 public:
  // The size is that of mutate.py. Mutant 0 is the original.
  explicit Mutant(std::int64_t number) : FlatArray({.rows = 3, .cols = 3, .lanes = 2}) {
    top->mutant = number;
  }
};

}  // namespace

std::unique_ptr<Design> make_design(const Features& /*wanted*/) {
  const char* number = std::getenv("MUTANT");
  return std::make_unique<Mutant>(number == nullptr ? 0 : parse_integer(number).value());
}

}  // namespace tvp::cosim
