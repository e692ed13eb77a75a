#include "capture/library/sites.h"

#include <algorithm>
#include <unordered_set>

#include "capture/library/kernels.h"

namespace lwstune::internal::inline capture {
namespace {

struct KnownDevice {
  DeviceNames names;
  uint64_t digest;
};

struct SiteTables {
  std::unordered_map<cl_device_id, KnownDevice> devices;
  std::unordered_map<uint64_t, KnownSite> sites;
  std::unordered_set<uint64_t> sent_programs;
  uint64_t journal_place = 0;
};

// As the database spells it.
std::string device_name(cl_device_id device, cl_device_info what) {
  auto name = ask<std::string>(driver().clGetDeviceInfo, device, what);
  name.erase(name.find_last_not_of(" \t\r\n") + 1);
  name.erase(0, name.find_first_not_of(" \t\r\n"));
  std::ranges::replace_if(
      name, [](char c) { return c < ' ' || c > '~'; }, '?');
  return name;
}

void add_device(cl_device_id device) {
  const DeviceNames names{
      device_name(device, CL_DEVICE_NAME), device_name(device, CL_DEVICE_VENDOR),
      device_name(device, CL_DRIVER_VERSION), device_name(device, CL_DEVICE_VERSION),
      ask<cl_uint>(driver().clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS)};
  const auto lock = lock_tables();
  table<SiteTables>().devices.insert_or_assign(device, KnownDevice{names, digest(names)});
}

Extent extent_of(const size_t* sizes, cl_uint axes) {
  Extent extent{};
  if (sizes != nullptr) std::copy_n(sizes, axes, extent.begin());
  return extent;
}

std::span<const TunedSize> tuned_for(const Site& site) {
  return std::ranges::equal_range(orders().tuned, site.key, {}, &TunedSize::site);
}

KnownSite known_site(const Site& site, Tally* tally) {
  return {site.key, tally, tuned_for(site), site.has_source != 0};
}

// Another process may have met it already. If two add it at once, lwstune joins the records.
KnownSite add_site(SiteTables& tables, const Site& site, const ProgramText& text) {
  while (const std::optional<Journal::Record> record = journal().next(tables.journal_place)) {
    if (record->kind == Journal::Kind::kProgram)
      tables.sent_programs.insert(from_bytes<uint64_t>(record->bytes));
    if (record->kind != Journal::Kind::kSite) continue;
    const auto other = from_bytes<Site>(record->bytes);
    tables.sites.emplace(other.key, known_site(other, record->tally));
  }
  if (const auto known = tables.sites.find(site.key); known != tables.sites.end())
    return known->second;
  const bool is_judged = orders().captures() || !tuned_for(site).empty();
  if (is_judged && !text.files.empty() && tables.sent_programs.insert(text.id).second)
    journal().append(Journal::Kind::kProgram, to_bytes(text));
  const auto record = journal().append(Journal::Kind::kSite, to_bytes(site));
  if (record) return tables.sites[site.key] = known_site(site, record->tally);
  ++journal().counters().lost_launches;
  return {};
}

// Empty where the kernel or the device is not known yet.
std::optional<KnownSite> find_site(const Enqueue& launch, cl_device_id handle) {
  auto& tables = table<SiteTables>();
  const auto lock = lock_tables();
  const Kernel* kernel = table<Kernels>().find(launch.kernel);
  const auto device = tables.devices.find(handle);
  if (kernel == nullptr || device == tables.devices.end()) return std::nullopt;
  const ProgramText& text = *kernel->program->build_for(handle);
  const LaunchShape shape{
      site_key(kernel->name_digest, text.id), launch.axes,
      extent_of(launch.global, launch.axes),  extent_of(launch.offset, launch.axes),
      extent_of(launch.local, launch.axes),   kernel->aliasing()};
  const uint64_t key = site_key(shape.key(), device->second.digest);
  if (const auto known = tables.sites.find(key); known != tables.sites.end()) return known->second;
  return add_site(tables,
                  {key, device->second.names, text.id, text.files.empty() ? 0U : 1U, text.options,
                   kernel->name, shape},
                  text);
}

}  // namespace

KnownSite site_of(const Enqueue& launch) {
  if (launch.queue == nullptr || launch.kernel == nullptr || launch.global == nullptr ||
      launch.axes < 1 || launch.axes > 3 ||
      std::count(launch.global, launch.global + launch.axes, 0) > 0 ||
      (launch.local != nullptr && std::count(launch.local, launch.local + launch.axes, 0) > 0)) {
    return {};
  }
  auto* const device =
      ask<cl_device_id>(driver().clGetCommandQueueInfo, launch.queue, CL_QUEUE_DEVICE);
  if (device == nullptr) return {};
  if (const std::optional<KnownSite> site = find_site(launch, device)) return *site;
  add_device(device);
  if (!table<Kernels>().copy_of(launch.kernel)) add_kernel(launch.kernel, nullptr);
  return find_site(launch, device).value_or(KnownSite{});
}

// A new sub-device may have the address of one that was released.
void hook_devices(cl_icd_dispatch& hooks) {
  replace(hooks.clCreateSubDevices, [](auto... args) {
    const cl_int code = driver().clCreateSubDevices(args...);
    guarded([] {
      const auto lock = lock_tables();
      table<SiteTables>().devices.clear();
    });
    return code;
  });
}

}  // namespace lwstune::internal::inline capture
