/* Burns known times on lines that comments name for the tests. */
#include "spin.h"

ALWAYS_INLINE void helper(void)
{
    SPIN(0.1); /* in helper */
}

static KEEP __attribute__((cold)) void rarely(void)
{
    SPIN(0.02);
}

KEEP void work(int is_odd)
{
    SPIN(0.1); /* light */
    /* no code */
    SPIN(0.3); /* heavy */
    helper();  /* call of helper */
    if (is_odd) {
        rarely();   /* call of rarely */
        SPIN(0.05); /* cold */
    }
} /* end of work */

int main(int count, char **arguments)
{
    work(count && arguments);
    NOT_A_TAIL_CALL();
}
