/* The backend of CUDA and HIP, whose run times differ in little but their prefix. */
#ifdef FMH_API_hip
#define FMH_API(name) hip##name
#define FMH_API_NAME "hip"
typedef hipDeviceProp_t fmh_properties;
#else
#define FMH_API(name) cuda##name
#define FMH_API_NAME "cuda"
typedef cudaDeviceProp fmh_properties;
#endif

#define FMH_GROUP 256u
/* One block is too little work to time on a GPU, so a timed launch has this
   many rows. Kernels ignore the row, and all rows store the same results. */
#define FMH_TIMED_ROWS 256u

#define FMH_CHECK(status, name, arguments)                                                    \
  do {                                                                                        \
    FMH_API(Error_t) error = FMH_API(name) arguments;                                         \
    if (error != FMH_API(Success)) return fmh_call_failed(status, FMH_API_NAME #name, error); \
  } while (0)

static unsigned char *fmh_memory;

/* fmh_is_busy knows an error by its name, since not every release has each of them. */
static int fmh_is_busy(const char *name) {
  static const char *const parts[] = {"DevicesUnavailable", "AlreadyInUse", "MemoryAllocation", "OutOfMemory", "ErrorMps", NULL};
  for (const char *const *part = parts; name && *part; part++)
    if (strstr(name, *part)) return 1;
  return 0;
}

static int fmh_call_failed(int status, const char *call, FMH_API(Error_t) error) {
  const char *name = FMH_API(GetErrorName)(error), *meaning = FMH_API(GetErrorString)(error);
  if (fmh_is_busy(name)) status = FMH_BUSY;
  fmh_refuse(status, call, meaning ? meaning : "unknown error");
  if (name && (!meaning || strcmp(name, meaning) != 0)) {
    fmh_put_text(" (");
    fmh_put_text(name);
    fmh_put_text(")");
  }
  return status;
}

/* fmh_architecture writes a device's name as a target: sm_90, gfx906:xnack-. */
static void fmh_architecture(const fmh_properties *device, char *name, size_t size) {
#ifdef FMH_API_hip
  snprintf(name, size, "%.*s", (int)size - 1, device->gcnArchName);
#else
  snprintf(name, size, "sm_%d%d", device->major, device->minor);
#endif
}

static int fmh_use_device(int index, const fmh_properties *device) {
  char text[32];
  int driver = 0;
  void *memory = NULL;
  FMH_CHECK(FMH_FAILED, SetDevice, (index));
  FMH_CHECK(FMH_FAILED, Malloc, (&memory, FMH_BLOCK_BYTES));
  fmh_memory = (unsigned char *)memory;
  if (fmh_table[0].symbol) {
    /* The program may hold no code for this GPU, or PTX that the driver is too old for. */
    FMH_API(FuncAttributes) attributes;
    FMH_CHECK(FMH_NO_DEVICE, FuncGetAttributes, (&attributes, fmh_table[0].kernel));
  }
  FMH_CHECK(FMH_FAILED, DriverGetVersion, (&driver));
#ifdef FMH_API_hip
  snprintf(text, sizeof text, "HIP %d", driver);
#else
  snprintf(text, sizeof text, "CUDA %d.%d", driver / 1000, driver % 1000 / 10);
#endif
  fmh_begin_reply(); /* it may hold another GPU's refusal */
  fmh_fact("name", device->name[0] ? device->name : "unnamed GPU");
  fmh_fact("driver", text);
  return FMH_OK;
}

/* fmh_count_failed tells a machine with no GPU from a fault. Where there is no driver
   at all, CUDA calls it too old, and gives its version as 0. */
static int fmh_count_failed(FMH_API(Error_t) error) {
  char text[80];
  int driver = 0;
  const char *name = FMH_API(GetErrorName)(error);
  int too_old = name && strstr(name, "InsufficientDriver");
  if (too_old && FMH_API(DriverGetVersion)(&driver) != FMH_API(Success)) driver = 0;
  if ((too_old && driver == 0) || (name && (strstr(name, "NoDevice") || strstr(name, "InvalidDevice") || strstr(name, "StubLibrary"))))
    return fmh_refuse(FMH_NO_DEVICE, FMH_NO_GPU, NULL);
  if (!too_old) return fmh_call_failed(FMH_NO_DEVICE, "the GPU's driver fails", error);
  snprintf(text, sizeof text, "the GPU's driver, for version %d.%d, is too old for this toolkit", driver / 1000, driver % 1000 / 10);
  return fmh_refuse(FMH_NO_DEVICE, text, NULL);
}

static int fmh_open(const struct fmh_setup *setup) {
  fmh_properties device;
  char target[128], architecture[64], others[256] = "";
  int count = 0, status = FMH_OK;
  FMH_API(Error_t) counted = FMH_API(GetDeviceCount)(&count);
  if (counted != FMH_API(Success)) return fmh_count_failed(counted);
  if (count == 0) return fmh_refuse(FMH_NO_DEVICE, FMH_NO_GPU, NULL);
  const char *list = setup->target;
  while (fmh_next_target(&list, target, sizeof target)) {
    for (int index = 0; index < count; index++) {
      FMH_CHECK(FMH_FAILED, GetDeviceProperties, (&device, index));
      fmh_architecture(&device, architecture, sizeof architecture);
      size_t length = strlen(others);
      if (!strstr(others, architecture)) snprintf(others + length, sizeof others - length, "%s%s", length ? " and " : "", architecture);
      if (!fmh_is_target(target, architecture)) continue;
      int tried = fmh_use_device(index, &device);
      if (tried == FMH_OK) return FMH_OK;
      if (status != FMH_BUSY) status = tried; /* a GPU that is only busy is worth another try */
    }
  }
  if (status != FMH_OK) return status;
  list = setup->target;
  fmh_next_target(&list, target, sizeof target);
  fmh_refuse(FMH_NO_DEVICE, count == 1 ? "the GPU is " : "the GPUs are ", NULL);
  fmh_put_text(others);
  fmh_put_text(", not ");
  fmh_put_text(target);
  return FMH_NO_DEVICE;
}

static int fmh_launch(fmh_kernel kernel, size_t n, unsigned rows, size_t times) {
  void *arguments[] = {&fmh_memory};
  dim3 grid((unsigned)(n / FMH_GROUP), rows), group(FMH_GROUP);
  for (size_t i = 0; i < times; i++) FMH_CHECK(FMH_FAILED, LaunchKernel, (kernel, grid, group, arguments, 0, 0));
  FMH_CHECK(FMH_FAILED, DeviceSynchronize, ());
  return FMH_OK;
}

static int fmh_execute(struct fmh_job *job) {
  size_t used = job->padded * job->size;
  unsigned char *results = fmh_memory + fmh_offset(job, FMH_RESULT_PLANE);
  fmh_kernel kernel = NULL;
  if (fmh_find(job->symbol, &kernel) != FMH_OK) return FMH_FAILED;
  for (size_t plane = 0; plane < job->arity; plane++)
    FMH_CHECK(FMH_FAILED, Memcpy, (fmh_memory + fmh_offset(job, plane), fmh_plane(job, plane), used, FMH_API(MemcpyHostToDevice)));
  FMH_CHECK(FMH_FAILED, Memset, (results, FMH_UNWRITTEN, used));
  if (job->repeats > 0) {
    FMH_CHECK(FMH_FAILED, DeviceSynchronize, ());
    uint64_t began = fmh_now();
    int status = fmh_launch(kernel, job->padded, FMH_TIMED_ROWS, job->repeats);
    job->nanoseconds = fmh_now() - began;
    job->elements = (uint64_t)job->repeats * job->padded * FMH_TIMED_ROWS;
    return status;
  }
  int launched = fmh_launch(kernel, job->padded, 1, 1);
  if (launched != FMH_OK) return launched;
  FMH_CHECK(FMH_FAILED, Memcpy, (fmh_plane(job, FMH_RESULT_PLANE), results, job->n * job->size, FMH_API(MemcpyDeviceToHost)));
  return FMH_OK;
}
