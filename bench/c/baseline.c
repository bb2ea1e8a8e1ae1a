// What an exhaustive check of a binary32 function costs without flagmatrix.
// Build with -DFUNCTION=exp for the loop, or without it for the floor.
#define _GNU_SOURCE // for exp10
#include <math.h>
#include <stdint.h>
#include <stdio.h>

typedef union { uint32_t bits; float value; } word;
#define PAGE 4096u
#define PAGES (1u << 20)

#ifdef FUNCTION
#define SINGLE_OF(name) name##f
#define SINGLE(name) SINGLE_OF(name)

// The loop that people write: each result against the binary64 function.
int main(void) {
  unsigned long long wrong = 0;
  double largest = 0;
#pragma omp parallel for schedule(dynamic, 64) reduction(+ : wrong) reduction(max : largest)
  for (uint32_t page = 0; page < PAGES; page++) {
    for (uint32_t i = 0; i < PAGE; i++) {
      word x = {page * PAGE + i};
      float result = SINGLE(FUNCTION)(x.value);
      double wide = FUNCTION(x.value);
      float rounded = wide;
      if (wide == 0 || !isfinite(rounded)) continue;
      wrong += result != rounded;
      int binade = ilogb(wide);
      if (binade < -126) binade = -126;
      double error = scalbn(fabs(result - wide), 23 - binade);
      largest = error > largest ? error : largest;
    }
  }
  printf("%llu misrounded, max %.6f ULP\n", wrong, largest);
}
#else
__attribute__((noipa)) static void roots(word *restrict to, uint32_t page) {
  for (uint32_t i = 0; i < PAGE; i++) to[i].value = sqrtf((word){page * PAGE + i}.value);
}

// The floor: vector square roots, taken twice and compared. It measures no error.
int main(void) {
  unsigned long long unequal = 0;
#pragma omp parallel for schedule(dynamic, 256) reduction(+ : unequal)
  for (uint32_t page = 0; page < PAGES; page++) {
    word a[PAGE], b[PAGE];
    roots(a, page);
    roots(b, page);
    uint32_t here = 0;
    for (uint32_t i = 0; i < PAGE; i++) here += a[i].bits != b[i].bits;
    unequal += here;
  }
  printf("%llu unequal\n", unequal);
}
#endif
