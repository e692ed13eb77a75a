// Boards of one kind share a search. One leads: it chooses the candidates, and times and checks any
// that could win. The others compile for it. Where launches are long they also time what they have
// built, and give that as a ratio to the control's time on their own board.
//
// A lead sends "build" events, and is told of "compilers" and of each that is "built". A helper
// says how many "compilers" it has, is sent each "build", and sends "built" events. With
// --compiler, the machine that has sent the job is the only helper; see cross_compilers.h.
#pragma once

#include <map>

#include "boards/board_input.h"
#include "boards/job.h"

namespace lwstune::internal::inline boards {

// `root` is the folder under which a board has the job's files.
class HelpingBoards final : public OtherCompilers {
 public:
  HelpingBoards(BoardInput& input, std::string root, const Job& job);

  size_t count() override;
  bool submit(const ProgramSource& program, const TimingRequest& timing) override;
  std::vector<Answer> answers() override;
  Answer build(const ProgramSource& program, const std::function<bool()>& stop) override;

 private:
  void read_messages();

  BoardInput& input_;
  std::string root_;
  bool asks_sender_;
  size_t count_ = 0;
  size_t submitted_ = 0;
  std::map<std::string, Answer> waiting_;  // by id
  std::vector<Answer> answers_;
};

// Messages are JSON, and sources and binaries need not be UTF-8.
std::string encoded(const std::string& bytes);

// Until the job is stopped.
void compile_for_others(const Job& job, const std::string& root, BoardInput& input,
                        const std::function<void(const RemoteWorkload&)>& on_start);

}  // namespace lwstune::internal::inline boards
