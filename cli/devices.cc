#include "workloads/devices.h"

#include <nlohmann/json.hpp>

#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "runtime/database/entry.h"

namespace lwstune::cli {
namespace {

using namespace internal;

int show_devices(bool json) {
  const DeviceList list = list_devices();
  Json records = Json::array();
  Table table({"device", "name", "vendor", "driver", ">units", ">memory"});
  for (const Device& device : list.devices) {
    const auto& [backend, name, vendor, driver, units] = device.id;
    Json& record = records.emplace_back(to_json(device.id));
    record["device"] = device.selector;
    record["gpu"] = device.opencl && device.opencl->limits.gpu;
    if (device.opencl) {
      record["memory_bytes"] = device.opencl->memory_bytes;
      record["max_work_group_size"] = device.opencl->limits.max_group_size;
    }
    table.add({device.selector, name, vendor, driver, std::to_string(units),
               device.opencl ? fmt::format("{} MiB", device.opencl->memory_bytes / kMiB) : "-"});
  }
  if (json) print(records.dump(1));
  if (!json) table.print();
  for (const std::string& note : list.advice) say("note: " + note);
  return kDone;
}

}  // namespace

void add_devices(Command& root) {
  static bool json = false;
  Command command = root.subcommand("devices", "List the devices", "lwstune devices --json");
  command.flag("--json", json, "print JSON");
  command.action([] { return show_devices(json); });
}

}  // namespace lwstune::cli
