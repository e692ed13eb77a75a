#include "boards/link.h"

#include <nlohmann/json.hpp>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.h"
#include "boards/job.h"

namespace lwstune::internal::inline boards {
namespace {

// Many to the board's kSilenceSeconds, so that a busy link does not look dead.
constexpr double kHeartbeatSeconds = 2;
// For a board that has been told to stop, to send its last checkpoint.
constexpr double kGraceSeconds = 5;
// ssh prints its reason just before it exits.
constexpr double kExitWaitSeconds = 1;
// Enough for the reason, without a login banner.
constexpr size_t kErrorOutputBytes = 600;

}  // namespace

Link::Link(std::vector<std::string> command, const Json& message, Relay* relay) : relay_(relay) {
  auto [ours, theirs] = socket_pair();
  socket_ = std::move(ours);
  ssh_.emplace(std::move(command),
               Subprocess::Options{{theirs.get(), theirs.get(), errors_.get()}});
  Json::to_cbor(message, outgoing_);
  outgoing_.insert(0, fmt::format("{:0{}}", outgoing_.size(), kJobSizeDigits));
}

// False at the end of the input.
bool Link::exchange() {
  if (sent_ == outgoing_.size()) outgoing_.erase(0, std::exchange(sent_, 0));
  for (const Json& message : relay_ != nullptr ? relay_->to_tell() : std::vector<Json>())
    outgoing_.append(compact_json(message)) += '\n';
  if (outgoing_.empty() && next_heartbeat_.passed()) {
    outgoing_ = "\n";
    next_heartbeat_ = Deadline(kHeartbeatSeconds);
  }
  const bool sending = sent_ < outgoing_.size() && !grace_period_;
  pollfd ready{socket_.get(), static_cast<int16_t>(POLLIN | (sending ? POLLOUT : 0)), 0};
  if (poll(&ready, 1, relay_ != nullptr ? 20 : 100) <= 0) return true;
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
    if (!grace_period_ && stop && stop()) {
      shutdown(socket_.get(), SHUT_WR);
      grace_period_ = Deadline(kGraceSeconds);
    }
    if ((grace_period_ && grace_period_->passed()) || !exchange()) return std::nullopt;
  }
}

std::string Link::error_output() {
  ssh_->wait_until(Deadline(kExitWaitSeconds));
  const std::string said(trimmed(contents_of(errors_)));
  return said.empty() ? "it gave no reason"
                      : said.substr(said.size() - std::min<size_t>(said.size(), kErrorOutputBytes));
}

}  // namespace lwstune::internal::inline boards
