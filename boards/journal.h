// The repetitions that a board has sent so far, kept in a file until the results are written.
#pragma once

#include "bench/timing/record.h"
#include "boards/job.h"

namespace lwstune::internal::inline boards {

// Differs for two runs whose times must not be mixed. `place` names the board, or the kind of
// board.
std::string run_identity(const Job& job, const std::string& place);

// Several processes may add to one file. Lines of another run, or damaged ones, are passed over.
class BenchJournal {
 public:
  BenchJournal(std::string path, std::string identity)
      : path_(std::move(path)), identity_(std::move(identity)) {}

  BenchRecord load() const;
  // Fails if the journal was begun on another device or driver, or by another build.
  void begin(const RunContext& context) const;
  void add(const CaseTiming& timing) const;
  void remove() const;

 private:
  void append(const char* key, Json value) const;

  std::string path_;
  std::string identity_;
};

}  // namespace lwstune::internal::inline boards
