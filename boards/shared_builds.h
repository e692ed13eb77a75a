// Boards of one kind share a search. One leads: it chooses the candidates, and times and checks any
// that could win. The others compile for it. Where launches are long they also time what they have
// built, and give that as a ratio to the control's time on their own board.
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
  bool submit(const ProgramSource& program, const TimingRequest& timing) override;
  std::vector<Answer> answers() override;

 private:
  void read_messages();

  BoardInput& input_;
  std::string root_;
  size_t count_ = 0;
  size_t submitted_ = 0;
  std::map<std::string, Answer> waiting_;  // by id
  std::vector<Answer> answers_;
};

// Until the job is stopped.
void compile_for_others(const Job& job, const std::string& root, BoardInput& input,
                        const std::function<void(const RemoteWorkload&)>& on_start);

}  // namespace lwstune::internal::inline boards
