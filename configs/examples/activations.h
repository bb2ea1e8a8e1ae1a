// Three activations and a compensated sum, for C++, CUDA, HIP and SYCL.
// activations.toml asks what fast math does to them.
#pragma once

#include <math.h>

#if defined(__CUDACC__) || defined(__HIPCC__)
#define ACT_FN __host__ __device__ inline
#else
#define ACT_FN inline
#endif

ACT_FN float silu(float x) { return x / (1.0f + expf(-x)); }

ACT_FN float gelu(float x) { return 0.5f * x * (1.0f + erff(x * 0.70710678f)); }

ACT_FN float softplus(float x) { return x > 20.0f ? x : log1pf(expf(x)); }

struct Kahan {
  float sum, lost;

  ACT_FN void add(float term) {
    float y = term - lost;
    float t = sum + y;
    lost = (t - sum) - y;
    sum = t;
  }
};

// kahan adds term to start a thousand times.
ACT_FN float kahan(float start, float term) {
  Kahan k{start, 0.0f};
  for (int i = 0; i < 1000; i++) k.add(term);
  return k.sum;
}
