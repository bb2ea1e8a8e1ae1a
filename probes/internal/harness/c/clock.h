/* The clock of the backends whose run time does not time kernels in integers. */
static uint64_t fmh_now(void) {
#ifdef CLOCK_MONOTONIC
  struct timespec now;
  if (clock_gettime(CLOCK_MONOTONIC, &now) != 0) fmh_die("there is no clock");
  return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
#else /* a strict -std, and an -include that came before our feature macros */
  return (uint64_t)clock() * (1000000000u / CLOCKS_PER_SEC);
#endif
}
