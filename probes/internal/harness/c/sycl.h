/* The backend of SYCL. */
#include <exception>
#include <string>

static sycl::queue *fmh_queue;
static unsigned char *fmh_memory;
static size_t fmh_group = 128;

/* fmh_architecture names a device as a target, or is empty if no target names it. */
static std::string fmh_architecture(const sycl::device &device) {
  if (device.is_cpu()) return "cpu";
  if (!device.is_gpu()) return "";
  std::string platform = device.get_platform().get_info<sycl::info::platform::name>();
  /* DPC++ gives the compute capability, 8.0, or the architecture, gfx906:xnack-, as the version. */
  std::string version = device.get_info<sycl::info::device::version>();
  if (platform.find("HIP") != std::string::npos && version.compare(0, 3, "gfx") == 0) return version.substr(0, version.find(':'));
  size_t dot = version.find('.');
  if (platform.find("CUDA BACKEND") != std::string::npos && dot != std::string::npos) return "sm_" + version.erase(dot, 1);
  return "gpu";
}

static bool fmh_is_target(const std::string &target, const std::string &architecture) {
  if (architecture.compare(0, 3, "sm_") == 0 && (target == architecture + "a" || target == architecture + "f")) return true;
  return !architecture.empty() && target.substr(0, target.find(':')) == architecture;
}

static int fmh_use_device(const sycl::device &device) {
  auto rethrow = [](sycl::exception_list errors) {
    for (const std::exception_ptr &error : errors) std::rethrow_exception(error);
  };
  sycl::property::queue::in_order ordered;
  sycl::property_list properties{ordered};
  if (device.has(sycl::aspect::queue_profiling)) properties = {ordered, sycl::property::queue::enable_profiling()};
  fmh_queue = new sycl::queue(device, rethrow, properties);
  fmh_memory = sycl::malloc_device<unsigned char>(FMH_BLOCK_BYTES, *fmh_queue);
  if (!fmh_memory) return fmh_refuse(FMH_FAILED, "sycl::malloc_device failed", NULL);
  while (fmh_group > 1 && fmh_group > device.get_info<sycl::info::device::max_work_group_size>()) fmh_group /= 2;
  fmh_fact("name", device.get_info<sycl::info::device::name>().c_str());
  fmh_fact("driver", device.get_info<sycl::info::device::driver_version>().c_str());
  fmh_fact("platform", device.get_platform().get_info<sycl::info::platform::name>().c_str());
  if (!device.has(sycl::aspect::fp16)) fmh_fact("lacks f16", "");
  if (!device.has(sycl::aspect::fp64)) fmh_fact("lacks f64", "");
  return FMH_OK;
}

static int fmh_open(const struct fmh_setup *setup) {
  std::string others;
  int status = FMH_NO_DEVICE;
  try {
    for (const sycl::device &device : sycl::device::get_devices()) {
      std::string architecture = fmh_architecture(device);
      if (fmh_is_target(setup->target, architecture)) {
        status = FMH_FAILED;
        return fmh_use_device(device);
      }
      if (!architecture.empty()) others += (others.empty() ? ", only " : ", ") + architecture;
    }
  } catch (const std::exception &error) {
    return fmh_refuse(status, "SYCL", error.what());
  }
  std::string message = std::string("the SYCL run time has no ") + setup->target + " device" + others;
  return fmh_refuse(FMH_NO_DEVICE, (message + ": the device, its driver or its adapter is absent").c_str(), NULL);
}

static void fmh_run(struct fmh_job *job, fmh_kernel kernel) {
  namespace profiling = sycl::info::event_profiling;
  size_t stride = FMH_PLANE * job->size, used = job->padded * job->size;
  unsigned char *results = fmh_memory + FMH_RESULT_PLANE * stride;
  sycl::nd_range<1> range(job->padded, fmh_group);
  for (size_t plane = 0; plane < job->arity; plane++) fmh_queue->memcpy(fmh_memory + plane * stride, fmh_plane(job, plane), used);
  fmh_queue->memset(results, FMH_UNWRITTEN, used);
  for (size_t i = 0; i < job->repeats; i++) {
    sycl::event event = kernel(*fmh_queue, range, fmh_memory);
    event.wait_and_throw();
    job->nanoseconds += event.get_profiling_info<profiling::command_end>() - event.get_profiling_info<profiling::command_start>();
    job->elements += job->padded;
  }
  if (job->repeats == 0) {
    kernel(*fmh_queue, range, fmh_memory);
    fmh_queue->memcpy(fmh_plane(job, FMH_RESULT_PLANE), results, job->n * job->size);
  }
  fmh_queue->wait_and_throw();
}

static int fmh_execute(struct fmh_job *job) {
  fmh_kernel kernel = NULL;
  if (fmh_find(job->symbol, &kernel) != FMH_OK) return FMH_FAILED;
  try {
    fmh_run(job, kernel);
  } catch (const sycl::exception &error) {
    return fmh_refuse(error.code() == sycl::errc::kernel_not_supported ? FMH_UNSUPPORTED : FMH_FAILED, "SYCL", error.what());
  }
  return FMH_OK;
}
