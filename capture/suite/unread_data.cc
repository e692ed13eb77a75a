#include "capture/suite/unread_data.h"

#include <algorithm>

#include "base/error.h"
#include "lwstune/cl_handles.h"

namespace lwstune::internal::inline capture {
namespace {

bool is_unread(const CapturedLaunch& launch, const KernelVerdict& verdict, size_t first) {
  const cl_mem_flags flags = launch.args[first].flags;
  if ((flags & CL_MEM_WRITE_ONLY) != 0) return true;
  // Any other memory began as zeros, so it holds only what the program has put there.
  if (!verdict.loaded_args || (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) == 0)
    return false;
  return std::ranges::none_of(*verdict.loaded_args, [&](size_t arg) {
    return arg < launch.args.size() && launch.args[arg].same_as == first;
  });
}

std::string written_part(std::string_view before, std::string after, Written written) {
  constexpr size_t kWord = 4;
  if (written == Written::kFirstToLastChange) {
    const size_t first = std::ranges::mismatch(before, after).in1 - before.begin();
    const size_t end =
        before.rend() - std::mismatch(before.rbegin(), before.rend(), after.rbegin()).first;
    std::fill_n(after.begin(), first, '\0');
    std::fill(after.begin() + end, after.end(), '\0');
  } else if (written != Written::kAll) {
    const size_t step = written == Written::kChanged ? 1 : kWord;
    for (size_t at = 0; at < after.size(); at += step) {
      const size_t length = std::min(step, after.size() - at);
      if (before.substr(at, length) == std::string_view(after).substr(at, length))
        std::fill_n(after.begin() + at, length, '\0');
    }
  }
  return after;
}

bool is_zeros(std::string_view bytes) { return bytes.find_first_not_of('\0') == bytes.npos; }

}  // namespace

CapturedLaunch without_unread_data(CapturedLaunch launch, const KernelVerdict& verdict,
                                   Written written, CaptureFolder& folder, bool& is_guess) {
  for (size_t i = 0; i < launch.args.size(); ++i) {
    CapturedArg& arg = launch.args[i];
    if (!arg.is_memory() || arg.same_as != i || !is_unread(launch, verdict, i)) continue;
    const std::string before = folder.read_data(arg.before);
    const std::string after = folder.read_data(arg.after);
    if (before.size() != after.size()) reject("its data is damaged");
    is_guess = is_guess || written_part(before, after, Written::kChanged) != after;
    const std::string kept = written_part(before, after, written);
    arg.after = before == after && is_zeros(kept) ? "" : folder.add_data(kept);
    arg.before = "";
  }
  return launch;
}

}  // namespace lwstune::internal::inline capture
