// Boards of one kind share a search. One leads: it chooses, times and checks every candidate, so no
// two boards' times are ever compared. The others compile for it, which is what takes the time.
//
// A lead sends "build" events, and is told of "compilers" and of each that is "built". A helper
// says how many "compilers" it has, is sent each "build", and sends "built" events.
#pragma once

#include <map>

#include "boards/board_input.h"
#include "boards/job.h"

namespace lwstune::internal::inline boards {

// `root` is the folder under which a board has the job's files.
class HelpingBoards final : public OtherCompilers {
 public:
  HelpingBoards(BoardInput& input, std::string root) : input_(input), root_(std::move(root)) {}

  size_t count() override;
  bool submit(const ProgramSource& program) override;
  std::vector<Answer> answers() override;

 private:
  void read_messages();

  BoardInput& input_;
  std::string root_;
  size_t count_ = 0;
  size_t submitted_ = 0;
  std::map<std::string, ProgramSource> waiting_;  // by id
  std::vector<Answer> answers_;
};

// Until the job is stopped.
void compile_for_others(const Job& job, const std::string& root, BoardInput& input,
                        const std::function<void(const RemoteWorkload&)>& on_start);

}  // namespace lwstune::internal::inline boards
