// How long a user's kernel waits for its space: from reading the suite's first case to its
// baseline, the number of its candidates and a random one. The case has one value for each size.
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sys/resource.h>

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/stopwatch.h"
#include "formats/suite/suite.h"
#include "spec/kernel/kernel_description.h"
#include "spec/kernel/kernel_space.h"

namespace lwstune::internal::inline bench {
namespace {

void measure(const std::string& path) {
  const Stopwatch watch;
  const Json item = parse_json(read_file(path, kMaxSuiteBytes), path).at("cases").at(0);
  const KernelSpace space(
      parse_kernel_description(item, {std::filesystem::path(path).parent_path()}).variants.at(0),
      {.device = {1024, {1024, 1024, 64}}});
  space.first();
  const Space::Size size = space.size();
  std::mt19937_64 random(std::random_device{}());
  space.random(random);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("{}{:.0f} candidates in {:.3f} s and {} MiB\n", size.is_exact ? "" : "about ",
             size.candidates, watch.seconds(), usage.ru_maxrss / 1024);
}

}  // namespace
}  // namespace lwstune::internal::inline bench

int main(int argc, char** argv) {
  const lwstune::Status status = lwstune::internal::to_status([&] {
    if (argc != 2) lwstune::internal::reject("usage: space_benchmark SUITE.json");
    lwstune::internal::measure(argv[1]);
  });
  if (!status.ok()) fmt::print(stderr, "{}\n", status.message());
  return status.ok() ? 0 : 2;
}
