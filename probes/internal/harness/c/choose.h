/* The choice of a GPU. setup->target lists those that will do, best first, with spaces between. */

/* fmh_next_target moves the list's first name to name, and returns 0 at its end. */
static int fmh_next_target(const char **list, char *name, size_t size) {
  size_t length = strcspn(*list, " ");
  snprintf(name, size, "%.*s", (int)length, *list);
  *list += length + ((*list)[length] == ' ');
  return length > 0;
}

/* fmh_is_target takes a device's architecture, such as sm_90 or gfx90a:sramecc+:xnack-.
   The target may have the a or f of sm_90a, or features that the device must have. */
static int fmh_is_target(const char *target, const char *architecture) {
  char feature[32];
  size_t length = strcspn(architecture, ":");
  if (length == 0 || strncmp(target, architecture, length) != 0) return 0;
  target += length;
  if (strncmp(architecture, "sm_", 3) == 0 && (*target == 'a' || *target == 'f')) target++;
  while (*target == ':') {
    length = 1 + strcspn(target + 1, ":");
    snprintf(feature, sizeof feature, "%.*s", (int)length, target);
    if (!strstr(architecture, feature)) return 0;
    target += length;
  }
  return *target == 0;
}
