// lwstune/tuned_kernel.h, and what lookup.h and launch.h have for it
#include <lwstune/launch.h>

#include "../staged.h"

using namespace lwstune;

namespace {

void describes(const TunedKernel& tuned) {
  CHECK(tuned.variant() == "number" && tuned.sources() == std::vector<std::string>{"stages.cl"});
  CHECK(tuned.build_options() == STAGED_OPTIONS);
  CHECK(tuned.params() == std::map<std::string, std::string>{
                              {"FORWARDS", "true"}, {"GAIN", "0.5"}, {"T", "float"}, {"WG", "4"}});
  CHECK(tuned.counts() == std::map<std::string, int64_t>{{"numbers", 20}});
  CHECK(tuned.stage_count() == 2 && tuned.kernel_name(1) == "weigh");
  CHECK(tuned.global_size(0) == std::vector<size_t>{16});
  CHECK(tuned.local_size(0) == LocalSize{4, 1, 1} && !tuned.local_size(1));
  CHECK(tuned.kernel_name(2).empty() && tuned.global_size(2).empty() && !tuned.local_size(2));
}

void launches(const TunedKernel& tuned, const Device& device, const char* folder) {
  const Stages stages = build_stages(device, folder);
  cl_event event = nullptr;
  CHECK(!launch_stage(tuned, 0, device.queue, stages.kernels[1]).ok());
  CHECK(launch_stage(tuned, 0, device.queue, stages.kernels[0]).ok());
  CHECK(launch_stage(tuned, 1, device.queue, stages.kernels[1], &event).ok());
  CHECK(clWaitForEvents(1, &event) == CL_SUCCESS && clReleaseEvent(event) == CL_SUCCESS);
  check_both_ran(device, stages);
}

}  // namespace

int main(int argc, char** argv) {
  CHECK(argc == 2);
  std::string hash;
  CHECK(kernel_sources_hash({std::string(argv[1]) + "/suites/own/stages.cl"}, "", {}, hash).ok());

  const Device device = first_device();
  DeviceId id;
  Database database;
  CHECK(describe_device(device.id, id).ok() && database.load(stored_for(device, argv[1])).ok());
  Answer answer;
  CHECK(database.find_kernel(id, STAGED, "edited", &answer) == nullptr && answer.source_changed);
  const TunedKernel* tuned = database.find_kernel(id, STAGED, hash);
  CHECK(tuned != nullptr && tuned == database.find_kernel(id, STAGED));
  describes(*tuned);
  launches(*tuned, device, argv[1]);
}
