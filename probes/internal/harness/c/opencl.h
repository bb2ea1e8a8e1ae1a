/* The backend of OpenCL, which builds the kernels at run time. It needs only OpenCL 1.2. */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#ifdef __APPLE__
#define CL_SILENCE_DEPRECATION
#include <OpenCL/opencl.h>
#else
#include <CL/cl.h>
#endif
#include <ctype.h>

#define FMH_HAS_BINARY 1
#define FMH_MOST 64u /* platforms, or devices of one */
#define FMH_DEVICE_HALF_FP_CONFIG 0x1033
/* One block is too little work to time on a GPU, so a timed launch has this
   many rows. Kernels ignore the row, and all rows store the same results. */
#define FMH_TIMED_ROWS 256u

#define FMH_CHECK(name, call)                                                       \
  do {                                                                              \
    cl_int checked = (call);                                                        \
    if (checked != CL_SUCCESS) return fmh_call_failed(FMH_FAILED, name, checked);   \
  } while (0)

static cl_device_id fmh_device;
static cl_context fmh_context;
static cl_command_queue fmh_queue;
static cl_program fmh_program;
static cl_mem fmh_memory;
static int fmh_on_gpu;

static int fmh_call_failed(int status, const char *call, cl_int error) {
  char text[32];
  if (fmh_on_gpu && (error == CL_DEVICE_NOT_AVAILABLE || error == CL_MEM_OBJECT_ALLOCATION_FAILURE)) status = FMH_BUSY;
  sprintf(text, "OpenCL error %d", (int)error);
  return fmh_refuse(status, call, text);
}

static int fmh_contains(const char *text, const char *part) {
  size_t i;
  for (;; text++) {
    for (i = 0; part[i] && tolower((unsigned char)text[i]) == tolower((unsigned char)part[i]); i++) continue;
    if (!part[i]) return 1;
    if (!*text) return 0;
  }
}

static const char *fmh_platform_text(cl_platform_id platform, cl_platform_info what) {
  static char text[1024];
  return clGetPlatformInfo(platform, what, sizeof text, text, NULL) == CL_SUCCESS ? text : "";
}

static const char *fmh_device_text(cl_device_info what) {
  static char text[1024];
  return clGetDeviceInfo(fmh_device, what, sizeof text, text, NULL) == CL_SUCCESS ? text : "";
}

/* PoCL's name is "Portable Computing Language", but its version holds the name that people use. */
static int fmh_is_named(cl_platform_id platform, const char *wanted) {
  return fmh_contains(fmh_platform_text(platform, CL_PLATFORM_NAME), wanted) ||
         fmh_contains(fmh_platform_text(platform, CL_PLATFORM_VERSION), wanted);
}

static int fmh_use_device(cl_device_id device) {
  cl_int error;
  fmh_device = device;
  fmh_context = clCreateContext(NULL, 1, &fmh_device, NULL, NULL, &error);
  /* Drivers do not agree on the error for a GPU that is taken or full. */
  if (error != CL_SUCCESS) return fmh_call_failed(fmh_on_gpu ? FMH_BUSY : FMH_FAILED, "clCreateContext", error);
  fmh_queue = clCreateCommandQueue(fmh_context, fmh_device, CL_QUEUE_PROFILING_ENABLE, &error);
  FMH_CHECK("clCreateCommandQueue", error);
  fmh_memory = clCreateBuffer(fmh_context, CL_MEM_READ_WRITE, FMH_BLOCK_BYTES, NULL, &error);
  FMH_CHECK("clCreateBuffer", error);
  fmh_begin_reply(); /* it may hold another device's refusal */
  return FMH_OK;
}

/* fmh_choose opens the first device that is free, of the first platform that has any. */
static int fmh_choose(const struct fmh_setup *setup, cl_platform_id *chosen) {
  cl_platform_id platforms[FMH_MOST];
  cl_device_id devices[FMH_MOST];
  cl_uint count = 0, found = 0, i, j;
  int status = FMH_BUSY;
  fmh_on_gpu = strcmp(setup->target, "gpu") == 0;
  if (!fmh_on_gpu && strcmp(setup->target, "cpu") != 0) return fmh_refuse(FMH_NO_DEVICE, "OpenCL runs on cpu or gpu, not on this target", setup->target);
  if (clGetPlatformIDs(FMH_MOST, platforms, &count) != CL_SUCCESS || count == 0)
    return fmh_refuse(FMH_NO_DEVICE, fmh_on_gpu ? FMH_NO_GPU : "no OpenCL platform is installed", NULL);
  if (count > FMH_MOST) count = FMH_MOST;
  for (i = 0; i < count; i++) {
    *chosen = platforms[i];
    if (!fmh_is_named(*chosen, setup->platform) ||
        clGetDeviceIDs(*chosen, fmh_on_gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU, FMH_MOST, devices, &found) != CL_SUCCESS || found == 0)
      continue;
    for (j = 0; j < found && j < FMH_MOST && status == FMH_BUSY; j++) status = fmh_use_device(devices[j]);
    return status;
  }
  if (fmh_on_gpu && !*setup->platform) return fmh_refuse(FMH_NO_DEVICE, FMH_NO_GPU, NULL);
  fmh_refuse(FMH_NO_DEVICE, "no OpenCL platform ", NULL);
  if (*setup->platform) {
    fmh_put_text("named like \"");
    fmh_put_text(setup->platform);
    fmh_put_text("\" ");
  }
  fmh_put_text(fmh_on_gpu ? "has a gpu device; the platforms are: " : "has a cpu device; the platforms are: ");
  for (i = 0; i < count; i++) {
    if (i > 0) fmh_put_text(", ");
    fmh_put_text(fmh_platform_text(platforms[i], CL_PLATFORM_NAME));
  }
  return FMH_NO_DEVICE;
}

/* fmh_build_log returns text that the caller frees. */
static char *fmh_build_log(cl_program program) {
  size_t length = 0;
  char *log;
  if (clGetProgramBuildInfo(program, fmh_device, CL_PROGRAM_BUILD_LOG, 0, NULL, &length) != CL_SUCCESS) length = 0;
  log = (char *)calloc(length + 1, 1);
  if (!log) fmh_die("out of memory");
  if (length > 0 && clGetProgramBuildInfo(program, fmh_device, CL_PROGRAM_BUILD_LOG, length, log, NULL) != CL_SUCCESS) log[0] = 0;
  return log;
}

static cl_int fmh_compile(const char *source, const char *options, cl_program *program) {
  cl_int error;
  *program = clCreateProgramWithSource(fmh_context, 1, &source, NULL, &error);
  return error == CL_SUCCESS ? clBuildProgram(*program, 1, &fmh_device, options, NULL, NULL) : error;
}

/* Run times do not agree on the error for a bad option, so the options are to
   blame if a trivial program fails with them and builds without. */
static int fmh_build(const struct fmh_setup *setup) {
  const char *trivial = "__kernel void fmh_trivial(__global int *data) { *data = 0; }";
  cl_program other;
  int status = FMH_BAD_SOURCE;
  char *log;
  cl_int error = fmh_compile(setup->source, setup->options, &fmh_program);
  if (error == CL_SUCCESS) return FMH_OK;
  if (error != CL_INVALID_BUILD_OPTIONS && error != CL_BUILD_PROGRAM_FAILURE) return fmh_call_failed(FMH_FAILED, "clBuildProgram", error);
  log = fmh_build_log(fmh_program);
  if (error == CL_INVALID_BUILD_OPTIONS)
    status = FMH_BAD_OPTIONS;
  else if (fmh_compile(trivial, setup->options, &other) != CL_SUCCESS)
    status = fmh_compile(trivial, "", &other) == CL_SUCCESS ? FMH_BAD_OPTIONS : FMH_FAILED;
  if (status == FMH_FAILED)
    fmh_refuse(status, "the OpenCL platform cannot build any program", log);
  else
    fmh_refuse(status, log, NULL);
  free(log);
  return status;
}

static void fmh_report_config(const char *name, const char *lacks, cl_device_info what) {
  cl_device_fp_config config = 0;
  char text[32];
  if (clGetDeviceInfo(fmh_device, what, sizeof config, &config, NULL) != CL_SUCCESS) config = 0;
  sprintf(text, "%lu", (unsigned long)config);
  fmh_fact(name, text);
  if (config == 0) fmh_fact(lacks, "");
}

static int fmh_report_binary(void) {
  size_t length = 0;
  unsigned char *binary;
  FMH_CHECK("clGetProgramInfo", clGetProgramInfo(fmh_program, CL_PROGRAM_BINARY_SIZES, sizeof length, &length, NULL));
  binary = (unsigned char *)malloc(length + 1);
  if (!binary) fmh_die("out of memory");
  if (length > 0 && clGetProgramInfo(fmh_program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) != CL_SUCCESS) length = 0;
  fmh_put_bytes(binary, length);
  free(binary);
  return FMH_OK;
}

static int fmh_open(const struct fmh_setup *setup) {
  cl_platform_id platform = NULL;
  char *log;
  int status = fmh_choose(setup, &platform);
  if (status != FMH_OK) return status;
  status = fmh_build(setup);
  if (status != FMH_OK) return status;
  fmh_fact("name", fmh_device_text(CL_DEVICE_NAME));
  fmh_fact("driver", fmh_device_text(CL_DRIVER_VERSION));
  fmh_fact("profile", fmh_device_text(CL_DEVICE_PROFILE));
  fmh_fact("platform", fmh_platform_text(platform, CL_PLATFORM_NAME));
  fmh_fact("platform version", fmh_platform_text(platform, CL_PLATFORM_VERSION));
  fmh_report_config("config f16", "lacks f16", FMH_DEVICE_HALF_FP_CONFIG);
  fmh_report_config("config f32", "lacks f32", CL_DEVICE_SINGLE_FP_CONFIG);
  fmh_report_config("config f64", "lacks f64", CL_DEVICE_DOUBLE_FP_CONFIG);
  log = fmh_build_log(fmh_program);
  fmh_fact("log", log);
  free(log);
  return FMH_OK;
}

static int fmh_time(struct fmh_job *job, cl_kernel kernel) {
  size_t range[2], i;
  range[0] = job->padded;
  range[1] = fmh_on_gpu ? FMH_TIMED_ROWS : 1;
  for (i = 0; i < job->repeats; i++) {
    cl_event event;
    cl_ulong began, ended;
    FMH_CHECK("clEnqueueNDRangeKernel", clEnqueueNDRangeKernel(fmh_queue, kernel, fmh_on_gpu ? 2 : 1, NULL, range, NULL, 0, NULL, &event));
    FMH_CHECK("clWaitForEvents", clWaitForEvents(1, &event));
    FMH_CHECK("clGetEventProfilingInfo", clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof began, &began, NULL));
    FMH_CHECK("clGetEventProfilingInfo", clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof ended, &ended, NULL));
    FMH_CHECK("clReleaseEvent", clReleaseEvent(event));
    job->nanoseconds += ended - began;
    job->elements += range[0] * range[1];
  }
  return FMH_OK;
}

static int fmh_run(struct fmh_job *job, cl_kernel kernel) {
  size_t used = job->padded * job->size, plane;
  unsigned char *results = fmh_plane(job, FMH_RESULT_PLANE);
  cl_event event;
  FMH_CHECK("clSetKernelArg", clSetKernelArg(kernel, 0, sizeof fmh_memory, &fmh_memory));
  memset(results, FMH_UNWRITTEN, used);
  for (plane = 0; plane <= FMH_RESULT_PLANE; plane++) {
    if (plane >= job->arity && plane != FMH_RESULT_PLANE) continue;
    FMH_CHECK("clEnqueueWriteBuffer", clEnqueueWriteBuffer(fmh_queue, fmh_memory, CL_FALSE, fmh_offset(job, plane), used, fmh_plane(job, plane), 0, NULL, NULL));
  }
  if (job->repeats > 0) return fmh_time(job, kernel);
  FMH_CHECK("clEnqueueNDRangeKernel", clEnqueueNDRangeKernel(fmh_queue, kernel, 1, NULL, &job->padded, NULL, 0, NULL, &event));
  /* The read waits on the event, and so fails if the kernel did. */
  FMH_CHECK("clEnqueueReadBuffer", clEnqueueReadBuffer(fmh_queue, fmh_memory, CL_TRUE, fmh_offset(job, FMH_RESULT_PLANE), job->n * job->size, results, 1, &event, NULL));
  FMH_CHECK("clReleaseEvent", clReleaseEvent(event));
  return FMH_OK;
}

static int fmh_execute(struct fmh_job *job) {
  cl_kernel kernel;
  cl_int error;
  int status;
  kernel = clCreateKernel(fmh_program, job->symbol, &error);
  if (error == CL_INVALID_KERNEL_NAME) return fmh_refuse(FMH_UNSUPPORTED, "the device's compiler lacks the type of this kernel", job->symbol);
  FMH_CHECK("clCreateKernel", error);
  status = fmh_run(job, kernel);
  if (status != FMH_OK) return status; /* the parent ends this process */
  FMH_CHECK("clReleaseKernel", clReleaseKernel(kernel));
  return FMH_OK;
}
