#include <mpi.h>

#include "runtime/sweep/cluster.h"

namespace {

class MpiCluster : public tvp::Cluster {
 public:
  MpiCluster() {
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  void send(int receiver, const std::string& text) override {
    MPI_Send(text.data(), static_cast<int>(text.size()), MPI_CHAR, receiver, 0, MPI_COMM_WORLD);
  }

  std::optional<Letter> receive() override {
    int has_come = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &has_come, &status);
    if (has_come == 0) return std::nullopt;
    int length = 0;
    MPI_Get_count(&status, MPI_CHAR, &length);
    Letter letter = {status.MPI_SOURCE, std::string(length, 0)};
    MPI_Recv(letter.text.data(), length, MPI_CHAR, letter.sender, 0, MPI_COMM_WORLD, &status);
    return letter;
  }

  void finish() override { MPI_Finalize(); }

 private:
  int rank_ = 0, size_ = 1;
};

}  // namespace

extern "C" tvp::Cluster* tvp_start_mpi() {
  static MpiCluster cluster;
  return &cluster;
}
