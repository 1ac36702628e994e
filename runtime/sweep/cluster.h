#pragma once

#include <optional>
#include <string>

namespace tvp {

// The processes that mpirun or srun has started. Its one implementation is a module that is loaded
// only then, so nothing else needs MPI.
class Cluster {
 public:
  struct Letter {
    int sender;
    std::string text;
  };

  virtual ~Cluster() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  virtual void send(int receiver, const std::string& text) = 0;
  // It never waits, since MPI would spin on a core meanwhile.
  virtual std::optional<Letter> receive() = 0;
  // A process that ends without this takes the others with it.
  virtual void finish() = 0;
};

// Null for a process that runs alone. Throws InputError.
Cluster* join_cluster();

}  // namespace tvp
