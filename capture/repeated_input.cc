#include "capture/repeated_input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <map>
#include <set>

#include "base/text.h"

namespace lwstune::internal::inline capture {
namespace {

constexpr const char* kInputName = "the program's input";

bool becomes_ready(const Descriptor& descriptor, short events, const std::stop_token& stop) {
  constexpr int kPollMilliseconds = 20;
  pollfd wanted{descriptor.get(), events, 0};
  while (!stop.stop_requested()) {
    if (poll(&wanted, 1, kPollMilliseconds) > 0) return true;
  }
  return false;
}

}  // namespace

RepeatedInput::RepeatedInput() {
  std::map<int, ino_t> streams;
  std::set<ino_t> written;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const auto number = static_cast<int>(parse_integer(entry.path().filename().string()));
    struct stat about {};
    if (fcntl(number, F_GETFD) != 0 || fstat(number, &about) != 0 || isatty(number) != 0) continue;
    if (number != STDIN_FILENO && (fcntl(number, F_GETFL) & O_ACCMODE) != O_RDONLY) {
      written.insert(about.st_ino);
    } else if (S_ISFIFO(about.st_mode) || S_ISSOCK(about.st_mode)) {
      streams[number] = about.st_ino;
    } else if (const off_t start = lseek(number, 0, SEEK_CUR); start >= 0) {
      files_.emplace_back(number, start);
    }
  }
  for (const auto& [number, inode] : streams) {
    // A pipe whose two ends are inherited is no input: make passes its job slots in one.
    if (number != STDIN_FILENO && written.contains(inode)) continue;
    streams_.push_back({number, Descriptor(fcntl(number, F_DUPFD_CLOEXEC, 0))});
    if (streams_.back().source.get() < 0) fail_io(kInputName, "repeat");
  }
}

void RepeatedInput::feed(Stream& stream, const Descriptor& pipe, const std::stop_token& stop) {
  std::array<char, 1 << 16> block;
  for (size_t sent = 0; sent < stream.recorded.size() || !stream.has_ended;) {
    const bool has_more = sent < stream.recorded.size();
    if (!becomes_ready(has_more ? pipe : stream.source, has_more ? POLLOUT : POLLIN, stop)) return;
    const ssize_t count =
        has_more ? write(pipe.get(), &stream.recorded[sent], stream.recorded.size() - sent)
                 : read(stream.source.get(), block.data(), block.size());
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (count < 0) fail_io(kInputName, "repeat");
    if (has_more) {
      sent += count;
    } else {
      stream.recorded.append(block.data(), count);
      stream.has_ended = count == 0;
    }
  }
}

void RepeatedInput::with_input(const std::function<void()>& run) {
  for (const auto& [number, start] : files_) {
    if (lseek(number, start, SEEK_SET) < 0) fail_io(kInputName, "rewind");
  }
  std::vector<std::jthread> feeders;
  for (Stream& stream : streams_) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_io(kInputName, "repeat");
    const Descriptor read_end(ends[0]);
    Descriptor write_end(ends[1]);
    // This process keeps the read end, so a write never raises SIGPIPE.
    if (dup2(ends[0], stream.number) < 0 || fcntl(ends[1], F_SETFL, O_NONBLOCK) != 0)
      fail_io(kInputName, "repeat");
    feeders.emplace_back(
        [&stream](const std::stop_token& stop, Descriptor&& given) {
          const Descriptor pipe = std::move(given);
          stream.status = to_status([&] { feed(stream, pipe, stop); });
        },
        std::move(write_end));
  }
  run();
  feeders.clear();
  for (const Stream& stream : streams_) require(stream.status);
}

}  // namespace lwstune::internal::inline capture
