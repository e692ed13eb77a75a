#include "bench/boards/link.h"

#include <nlohmann/json.hpp>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "bench/boards/job.h"
#include "kernels/core/error.h"
#include "kernels/core/text.h"

namespace lwstune::internal {

Link::Link(std::vector<std::string> command, const Json& message) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail(StatusCode::kDeviceError, "cannot start ssh: {}", std::strerror(errno));
  }
  socket_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  ssh_.emplace(std::move(command), theirs.get(), theirs.get(), errors_.get());
  Json::to_cbor(message, outgoing_);
  outgoing_.insert(0, fmt::format("{:0{}}", outgoing_.size(), kJobSizeDigits));
}

// False at the end of the input.
bool Link::exchange() {
  if (sent_ == outgoing_.size() && next_beat_.passed()) {
    outgoing_ = "\n";
    sent_ = 0;
    next_beat_ = Deadline(2);
  }
  const bool sending = sent_ < outgoing_.size() && !last_chance_;
  pollfd ready{socket_.get(), static_cast<int16_t>(POLLIN | (sending ? POLLOUT : 0)), 0};
  if (poll(&ready, 1, 100) <= 0) return true;
  if ((ready.revents & POLLOUT) != 0) {
    const ssize_t count = send(socket_.get(), &outgoing_[sent_], outgoing_.size() - sent_,
                               MSG_NOSIGNAL | MSG_DONTWAIT);
    sent_ = count < 0 && errno == EPIPE ? outgoing_.size() : sent_ + std::max<ssize_t>(count, 0);
  }
  if ((ready.revents & ~POLLOUT) == 0) return true;
  std::array<char, 65536> bytes;
  const ssize_t count = recv(socket_.get(), bytes.data(), bytes.size(), 0);
  incoming_.append(bytes.data(), std::max<ssize_t>(count, 0));
  return count > 0 || (count < 0 && errno == EINTR);
}

std::optional<Json> Link::next_event(const std::function<bool()>& stop) {
  while (true) {
    if (const size_t end = incoming_.find('\n'); end != std::string::npos) {
      const std::string line = incoming_.substr(0, end);
      incoming_.erase(0, end + 1);
      if (line.starts_with(kEventMark))
        return parse_json(line.substr(kEventMark.size()), "its answer");
      continue;
    }
    if (!last_chance_ && stop && stop()) {
      shutdown(socket_.get(), SHUT_WR);
      last_chance_ = Deadline(5);
    }
    if ((last_chance_ && last_chance_->passed()) || !exchange()) return std::nullopt;
  }
}

std::string Link::last_words() {
  for (const Deadline patience(1); ssh_->is_running() && !patience.passed();) usleep(10000);
  const std::string said(trimmed(contents_of(errors_)));
  return said.empty() ? "it gave no reason"
                      : said.substr(said.size() - std::min<size_t>(said.size(), 600));
}

}  // namespace lwstune::internal
