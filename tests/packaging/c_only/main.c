#include <stdio.h>
#include <truevec/truevec.h>

int main(void) {
  const double x[] = {1e100, 3, -1e100};
  double total = 0;
  truevec_context* context = NULL;
  if (truevec_context_create(NULL, &context) != TRUEVEC_OK ||
      truevec_sum_f64(context, 3, x, 1, TRUEVEC_HOST, &total) != TRUEVEC_OK) {
    puts(truevec_last_error());
    return 1;
  }
  truevec_context_destroy(context);
  printf("sum %g\n", total);
  return 0;
}
