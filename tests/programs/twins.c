/* Two functions with the same code, for a linker to fold. */
#include "spin.h"

KEEP void castor(double seconds)
{
    SPIN(seconds);
}

KEEP void pollux(double seconds)
{
    SPIN(seconds);
}

int main(void)
{
    castor(0.1);
    pollux(0.1);
    return 0;
}
