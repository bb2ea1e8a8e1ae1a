// Usage: oracle INPUT OUTPUT ROUNDING PRECISION STEP...
//
// The steps are a formula in postfix, each OPERATION:TYPE[:ARGUMENT]. INPUT holds
// four 64-bit patterns for each case, and OUTPUT gets a struct answer for each.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mpfr.h>

enum { MAX_STEPS = 256 };

struct format {
  const char *name;
  int bits, precision, max_exp; // an integer has no max_exp
};

static const struct format formats[] = {
    {"f16", 16, 11, 15}, {"f32", 32, 24, 127}, {"f64", 64, 53, 1023}, {"i32", 32, 64, 0}, {"i64", 64, 64, 0},
    {"bf16", 16, 8, 127},
};

struct answer {
  uint64_t bits;
  double error;
  int32_t binade, fits;
};

static int round_down(mpfr_ptr r, mpfr_srcptr a, mpfr_rnd_t mode) { return mpfr_rint_floor(r, a, mode); }

// MPFR makes this +inf at -0, and IEEE 754 makes it -inf.
static int rsqrt(mpfr_ptr r, mpfr_srcptr a, mpfr_rnd_t mode) {
  return mpfr_zero_p(a) ? mpfr_ui_div(r, 1, a, mode) : mpfr_rec_sqrt(r, a, mode);
}

static int is_nan(mpfr_ptr r, mpfr_srcptr a, mpfr_rnd_t mode) { return mpfr_set_ui(r, mpfr_nan_p(a), mode); }

#define COMPARISON(name, holds) \
  static int name(mpfr_ptr r, mpfr_srcptr a, mpfr_srcptr b, mpfr_rnd_t mode) { return mpfr_set_ui(r, (holds) != 0, mode); }
COMPARISON(less, mpfr_less_p(a, b))
COMPARISON(less_equal, mpfr_lessequal_p(a, b))
COMPARISON(equal, mpfr_equal_p(a, b))
COMPARISON(not_equal, !mpfr_equal_p(a, b))

static int choose(mpfr_ptr r, mpfr_srcptr condition, mpfr_srcptr yes, mpfr_srcptr no, mpfr_rnd_t mode) {
  return mpfr_set(r, mpfr_zero_p(condition) ? no : yes, mode);
}

static const struct operation {
  const char *name;
  int (*unary)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
  int (*binary)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
  int (*ternary)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
} operations[] = {
    {"operand"}, {"literal"}, {"convert", mpfr_set}, {"neg", mpfr_neg}, {"abs", mpfr_abs},
    {"floor", round_down}, {"sqrt", mpfr_sqrt}, {"rsqrt", rsqrt}, {"cbrt", mpfr_cbrt},
    {"exp", mpfr_exp}, {"exp2", mpfr_exp2}, {"log", mpfr_log}, {"log2", mpfr_log2},
    {"sin", mpfr_sin}, {"cos", mpfr_cos}, {"tanh", mpfr_tanh}, {"isnan", is_nan},
    {"exp10", mpfr_exp10}, {"expm1", mpfr_expm1}, {"log10", mpfr_log10}, {"log1p", mpfr_log1p},
    {"tan", mpfr_tan}, {"asin", mpfr_asin}, {"acos", mpfr_acos}, {"atan", mpfr_atan},
    {"sinh", mpfr_sinh}, {"cosh", mpfr_cosh}, {"asinh", mpfr_asinh}, {"acosh", mpfr_acosh}, {"atanh", mpfr_atanh},
    {"erf", mpfr_erf}, {"erfc", mpfr_erfc},
    {"ceil", mpfr_rint_ceil}, {"trunc", mpfr_rint_trunc}, {"round", mpfr_rint_round}, {"rint", mpfr_rint_roundeven},
    {"atan2", .binary = mpfr_atan2}, {"hypot", .binary = mpfr_hypot}, {"fmod", .binary = mpfr_fmod},
    {"fmin", .binary = mpfr_min}, {"fmax", .binary = mpfr_max},
    {"add", .binary = mpfr_add}, {"sub", .binary = mpfr_sub}, {"mul", .binary = mpfr_mul},
    {"div", .binary = mpfr_div}, {"pow", .binary = mpfr_pow}, {"fma", .ternary = mpfr_fma},
    {"less", .binary = less}, {"less_equal", .binary = less_equal}, {"equal", .binary = equal},
    {"not_equal", .binary = not_equal}, {"select", .ternary = choose},
};

static struct step {
  const struct operation *operation;
  const struct format *format;
  int index;     // of an operand, else -1
  mpq_t literal;
  mpfr_ptr args[3];
  mpfr_t value;
} steps[MAX_STEPS];

static void fail(const char *what, const char *detail) {
  fprintf(stderr, "%s %s\n", what, detail);
  exit(1);
}

static void decode(mpfr_ptr r, const struct format *f, uint64_t bits) {
  int spare = 64 - f->bits, fraction_bits = f->precision - 1;
  if (!f->max_exp) {
    mpfr_set_sj(r, (int64_t)(bits << spare) >> spare, MPFR_RNDN);
    return;
  }
  uint64_t hidden = UINT64_C(1) << fraction_bits, fraction = bits & (hidden - 1);
  int field = (bits >> fraction_bits) & (2 * f->max_exp + 1);
  if (field <= 2 * f->max_exp)
    mpfr_set_uj_2exp(r, field ? hidden | fraction : fraction, (field ? field : 1) - f->max_exp - fraction_bits, MPFR_RNDN);
  else if (fraction)
    mpfr_set_nan(r);
  else
    mpfr_set_inf(r, 1);
  mpfr_setsign(r, r, bits >> (f->bits - 1) & 1, MPFR_RNDN);
}

static int binade(mpfr_srcptr a, const struct format *f) {
  long lowest = 1 - f->max_exp, e = mpfr_regular_p(a) ? mpfr_get_exp(a) - 1 : lowest;
  return e < lowest ? lowest : e > f->max_exp ? f->max_exp + 1 : e;
}

static uint64_t encode(mpfr_srcptr a, const struct format *f) {
  int fraction_bits = f->precision - 1, e = binade(a, f);
  uint64_t sign = (uint64_t)!!mpfr_signbit(a) << (f->bits - 1);
  uint64_t inf = (uint64_t)(2 * f->max_exp + 1) << fraction_bits;
  if (mpfr_nan_p(a)) return inf | UINT64_C(1) << (fraction_bits - 1);
  if (mpfr_inf_p(a)) return sign | inf;
  uint64_t count = ldexp(fabs(mpfr_get_d(a, MPFR_RNDN)), fraction_bits - e);
  return sign | (((uint64_t)(e + f->max_exp - 1) << fraction_bits) + count);
}

static int apply(mpfr_ptr r, const struct step *s, const uint64_t *in, mpfr_rnd_t mode) {
  const struct operation *o = s->operation;
  if (o->unary) return o->unary(r, s->args[0], mode);
  if (o->binary) return o->binary(r, s->args[0], s->args[1], mode);
  if (o->ternary) return o->ternary(r, s->args[0], s->args[1], s->args[2], mode);
  if (s->index < 0) return mpfr_set_q(r, s->literal, mode);
  decode(r, s->format, in[s->index]);
  return 0;
}

static void widen_range(void) {
  mpfr_set_emin(mpfr_get_emin_min());
  mpfr_set_emax(mpfr_get_emax_max());
}

// Rounds a step to its float format, with overflow and subnormals.
static void apply_in_format(mpfr_ptr r, const struct step *s, const uint64_t *in, mpfr_rnd_t mode) {
  int inexact = apply(r, s, in, mode);
  mpfr_set_emin(3 - s->format->max_exp - s->format->precision);
  mpfr_set_emax(s->format->max_exp + 1);
  mpfr_subnormalize(r, mpfr_check_range(r, inexact, mode), mode);
  widen_range();
}

static void parse(char **words, int count, long precision) {
  mpfr_ptr stack[MAX_STEPS];
  int depth = 0;
  for (int i = 0; i < count; i++) {
    struct step *s = &steps[i];
    char *name = strtok(words[i], ":"), *type = strtok(NULL, ":"), *argument = strtok(NULL, ":");
    for (size_t j = 0; j < sizeof operations / sizeof *operations; j++)
      if (!strcmp(name, operations[j].name)) s->operation = &operations[j];
    for (size_t j = 0; j < sizeof formats / sizeof *formats; j++)
      if (!strcmp(type, formats[j].name)) s->format = &formats[j];
    if (!s->operation || !s->format) fail("unknown step", name);
    s->index = strcmp(name, "operand") ? -1 : atoi(argument);
    mpq_init(s->literal);
    if (!strcmp(name, "literal")) mpq_set_str(s->literal, argument, 10);
    int arity = s->operation->unary ? 1 : s->operation->binary ? 2 : s->operation->ternary ? 3 : 0;
    if (depth < arity) fail("too few arguments for", name);
    depth -= arity;
    memcpy(s->args, stack + depth, arity * sizeof *stack);
    mpfr_init2(s->value, s->index < 0 && i < count - 1 && precision ? precision : s->format->precision);
    stack[depth++] = s->value;
  }
}

int main(int argc, char **argv) {
  int count = argc - 5;
  if (count < 1 || count > MAX_STEPS) fail("bad number of steps for", argv[0]);
  FILE *input = fopen(argv[1], "rb"), *output = fopen(argv[2], "wb");
  if (!input || !output) fail("cannot open", input ? argv[2] : argv[1]);
  mpfr_rnd_t mode = (mpfr_rnd_t[]){MPFR_RNDN, MPFR_RNDZ, MPFR_RNDU, MPFR_RNDD}[atoi(argv[3])];
  long precision = atol(argv[4]);
  widen_range();
  parse(argv + 5, count, precision);

  struct step *root = &steps[count - 1];
  const struct format *f = root->format;
  mpfr_t close;
  mpfr_init2(close, 128);
  for (uint64_t in[4]; fread(in, sizeof in, 1, input) == 1;) {
    for (struct step *s = steps; s < root; s++) {
      if (precision || !s->format->max_exp)
        apply(s->value, s, in, MPFR_RNDN);
      else
        apply_in_format(s->value, s, in, mode);
    }
    struct answer answer = {.fits = 1};
    apply(close, root, in, MPFR_RNDZ); // towards zero, it stays in its binade
    if (f->max_exp) {
      apply_in_format(root->value, root, in, mode);
      answer.bits = encode(root->value, f);
      answer.binade = binade(close, f);
      mpfr_sub(close, root->value, close, MPFR_RNDN);
      mpfr_mul_2si(close, close, f->precision - 1 - answer.binade, MPFR_RNDN);
      answer.error = mpfr_number_p(close) ? mpfr_get_d(close, MPFR_RNDN) : 0;
    } else {
      answer.fits = f->bits == 32 ? mpfr_fits_sint_p(close, mode) : mpfr_fits_intmax_p(close, mode);
      answer.bits = answer.fits ? (uint64_t)mpfr_get_sj(close, mode) & UINT64_MAX >> (64 - f->bits) : 0;
    }
    fwrite(&answer, sizeof answer, 1, output);
  }
  return fclose(output) != 0;
}
