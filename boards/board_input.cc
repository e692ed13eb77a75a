#include "boards/board_input.h"

#include <nlohmann/json.hpp>
#include <poll.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "boards/job.h"

namespace lwstune::internal::inline boards {

void send_event(const char* name, Json value) {
  write_all(STDOUT_FILENO,
            fmt::format("\n{}{}\n", kEventMark, compact_json({{name, std::move(value)}})));
}

Json BoardInput::receive_job() {
  const uint64_t size = std::stoull(take(kJobSizeDigits));
  return Json::from_cbor(take(size));
}

bool BoardInput::has_gone() {
  for (std::array<char, 65536> bytes; !gone_ && wait(0); silence_ = Deadline(kSilenceSeconds)) {
    const ssize_t count = read(STDIN_FILENO, bytes.data(), bytes.size());
    gone_ = count <= 0;
    if (!gone_) unread_.append(bytes.data(), count);
    unread_.erase(0, unread_.find_first_not_of('\n'));
  }
  return gone_ || silence_.passed();
}

std::vector<Json> BoardInput::messages() {
  has_gone();
  std::vector<Json> found;
  for (size_t end = 0; (end = unread_.find('\n')) != std::string::npos; unread_.erase(0, end + 1)) {
    if (end > 0) found.push_back(parse_json(unread_.substr(0, end), "a message"));
  }
  return found;
}

bool BoardInput::wait(double seconds) {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  return poll(&input, 1, static_cast<int>(seconds * 1000)) > 0;
}

std::string BoardInput::take(size_t size) {
  std::string bytes(size, '\0');
  for (size_t at = 0; at < size;) {
    const ssize_t count = wait(kSilenceSeconds) ? read(STDIN_FILENO, &bytes[at], size - at) : 0;
    if (count <= 0) fail(StatusCode::kDeviceError, "the job was cut short");
    at += count;
  }
  silence_ = Deadline(kSilenceSeconds);
  return bytes;
}

}  // namespace lwstune::internal::inline boards
