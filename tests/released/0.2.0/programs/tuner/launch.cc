// lwstune/launch.h
#include <lwstune/launch.h>

#include "../device.h"
#include "../files.h"

using namespace lwstune;

int main() {
  const Device device = first_device();
  DeviceId id;
  CHECK(describe_device(device.id, id).ok());
  // Stored records are found by these five values.
  char room[256];
  CHECK(id.backend == "opencl" && id.compute_units == compute_units(device));
  CHECK(id.name == device_text(device, CL_DEVICE_NAME, room));
  CHECK(id.vendor == device_text(device, CL_DEVICE_VENDOR, room));
  CHECK(id.driver == device_text(device, CL_DRIVER_VERSION, room));

  Database database;
  CHECK(database.load(database_for(id, R"("k_N=12": {"variant": "k", "lws": [4, 1, 1]})")).ok());
  std::array<int, 2> sizes{};
  cl_mem buffer = buffer_of(device, sizes.data(), sizeof sizes);
  cl_kernel kernel = kernel_on(device, TELLS_ITS_SIZES, buffer);
  const auto launched = [&] {
    read_back(device, buffer, sizes.data(), sizeof sizes);
    return sizes;
  };

  CHECK(launch_tuned(database, device.queue, kernel, "k_N=12", {12}).ok());
  CHECK(launched() == std::array{4, 12});

  cl_event event = nullptr;
  Answer answer;
  const LaunchOptions in_order{true, &event, &answer};
  CHECK(launch_tuned(database, device.queue, kernel, "k_N=12", {5}, in_order).ok());
  CHECK(clWaitForEvents(1, &event) == CL_SUCCESS && clReleaseEvent(event) == CL_SUCCESS);
  CHECK(answer.match == Match::kExact && launched() == std::array{4, 8});

  // Neither an entry that does not divide the global size, nor a neighbour's.
  const LaunchOptions named{.bounds_checked = false, .event = nullptr, .answer = &answer};
  CHECK(launch_tuned(database, device.queue, kernel, "k_N=12", {5}, named).ok());
  CHECK(answer.match == Match::kDefault && launched()[1] == 5);
  CHECK(launch_tuned(database, device.queue, kernel, "k_N=16", {16}, named).ok());
  CHECK(answer.match == Match::kDefault && launched()[1] == 16);

  const LaunchOptions usual;
  CHECK(!usual.bounds_checked && usual.event == nullptr && usual.answer == nullptr);
  CHECK(!launch_tuned(database, device.queue, nullptr, "k_N=12", {12}).ok());
}
