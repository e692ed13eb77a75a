#include "workloads/op/op_layout.h"

#include <cstring>

#include "base/numbers.h"
#include "kernels/cpu/threads.h"
#include "kernels/problem.h"

namespace lwstune::internal::inline workloads {
namespace {

constexpr int64_t kPage = 4096;
constexpr int64_t kBytesAfterInput = 1024;

// SplitMix64: any word of the stream can be had without the ones before it.
uint64_t random_word(uint64_t index) {
  uint64_t z = (index + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

// Calls body(index, page) for each page of `bytes`.
template <class Body>
void for_each_page(std::span<std::byte> bytes, Body body) {
  const int64_t size = std::ssize(bytes);
  const int threads = size > 8 * kMiB ? available_cores() : 1;
  Threads(threads).for_each_tile(
      ceil_div(size, kPage), 1024, threads, [&](int64_t begin, int64_t end) {
        for (int64_t page = begin; page < end; ++page) {
          body(page, bytes.subspan(page * kPage, std::min(kPage, size - page * kPage)));
        }
      });
}

}  // namespace

OpLayout::OpLayout(Problem original, const std::function<void(const OpLayout&)>& require_room)
    : problem(std::move(original)) {
  const int64_t size = element_size(problem.in.dtype);
  problem.in.start = (kGuardBytes + start_bytes(problem.in) % 128) / size;
  problem.out.start = (kGuardBytes + start_bytes(problem.out) % 128) / size;
  poison = std::byte{0xa5};
  if (static_cast<std::byte>(problem.in.quantization.zero_point) == poison)
    poison = std::byte{0x5a};
  checked_bytes = start_bytes(problem.out) + span_bytes(problem.out) + kGuardBytes;
  require_host_memory(checked_bytes);
  copy_bytes = ceil_div(problem.def->needed_input_bytes(problem) + dense_bytes(problem.out), 2);
  const int64_t input_end = start_bytes(problem.in) + span_bytes(problem.in) + kBytesAfterInput;
  in_bytes = std::max(input_end, copy_bytes);
  out_bytes = std::max(checked_bytes, copy_bytes);
  if (to_status([&] { require_room(*this); }).ok()) return;
  copy_bytes = 0;
  in_bytes = input_end;
  out_bytes = checked_bytes;
  require_room(*this);
}

void OpLayout::fill_input(std::span<std::byte> input) const {
  const auto avoided = static_cast<uint8_t>(poison);
  for_each_page(input, [avoided](int64_t index, std::span<std::byte> page) {
    std::array<uint8_t, kPage> bytes;
    for (int64_t at = 0; at < kPage; at += 8) {
      const uint64_t word = random_word((index * kPage + at) / 8);
      std::memcpy(&bytes[at], &word, sizeof word);
    }
    for (uint8_t& byte : bytes) byte = byte == avoided ? UINT8_MAX : byte;
    std::memcpy(page.data(), bytes.data(), page.size());
  });
}

void OpLayout::fill_expected(const std::byte* input, std::span<std::byte> expected) const {
  for_each_page(expected, [this](int64_t /*index*/, std::span<std::byte> page) {
    std::memset(page.data(), static_cast<int>(poison), page.size());
  });
  run_reference(problem, input, expected.data());
}

void ByteComparison::add(std::span<const std::byte> piece) {
  const std::byte* wanted = expected_.data() + offset_;
  const auto written = [this](std::byte byte) { return byte != poison_; };
  wrote_ = wrote_ || std::ranges::any_of(piece, written);
  if (std::memcmp(piece.data(), wanted, piece.size()) != 0) {
    for (int64_t i = 0; i < std::ssize(piece) && first_stray_ < 0; ++i) {
      if (piece[i] == wanted[i]) continue;
      int64_t& first = wanted[i] == poison_ ? first_stray_ : first_wrong_;
      if (first < 0) first = offset_ + i;
    }
  }
  offset_ += std::ssize(piece);
}

Trial ByteComparison::verdict(double ns) const {
  if (first_stray_ >= 0) {
    return {Fault::kOverrun, fmt::format("at byte {}", first_stray_ - kGuardBytes)};
  }
  if (!wrote_) return {Fault::kNoOutput};
  if (first_wrong_ >= 0) {
    return {Fault::kWrong, fmt::format("first at byte {}", first_wrong_ - kGuardBytes)};
  }
  return {.ns = ns};
}

Trial repeat_check(const std::function<Trial()>& check, double seconds) {
  const Deadline deadline(seconds);
  Trial trial = check();
  while (trial.ok() && !deadline.passed()) trial = check();
  return trial;
}

}  // namespace lwstune::internal::inline workloads
